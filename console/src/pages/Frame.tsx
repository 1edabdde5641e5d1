import { type ComponentType, Suspense } from "react";
import { Indicators } from "../checkout/Indicators";
import { abort } from "../live/commands";
import { now, stand } from "../live/connection";
import { useStore } from "../live/store";
import { Clocks } from "../panels/Clocks";
import { LastAnswer, Notices } from "../panels/Notices";
import { Sound } from "../panels/Sound";
import { CannotAbort, CurrentState, Marks, Name, Timer } from "../panels/TopBar";
import { Control } from "../people/Control";
import { Guard } from "../ui/Guard";
import { popOut } from "../ui/navigation";
import { Navigation, usePage } from "./Navigation";

export function Page() {
  const { name, path, Content } = usePage();
  const described = useStore(stand);
  const { status } = useStore(now);
  // A browser never asks again for code that failed to load. With no link, a reload would take Abort away.
  const reload = () => status && location.reload();
  return (
    <Guard key={path} name="The page" onRetry={reload}>
      <title>{`${name} · hotfire`}</title>
      <Suspense fallback={<p className="loading dim">Loading</p>}>
        {described && <Content stand={described} status={status} />}
      </Suspense>
    </Guard>
  );
}

function guarded(parts: Record<string, ComponentType>) {
  return Object.entries(parts).map(([name, Part]) => (
    <Guard key={name} name={`The ${name}`}>
      <Part />
    </Guard>
  ));
}

/** Surrounds every page of a live stand. It reads no data itself, so no data can take Abort away. */
export function Frame() {
  return (
    <>
      <header className="frame">
        <div className="top">
          {/* First, so that it is one Tab from the top of every page. */}
          <button
            type="button"
            className="abort"
            aria-label="Abort"
            aria-describedby="no-abort"
            onClick={abort}
          >
            Abort
            <CannotAbort />
          </button>
          {guarded({ name: Name, state: CurrentState, timer: Timer, clock: Clocks, link: Marks })}
        </div>
        <div className="strips">
          <div className="strip">
            {guarded({ navigation: Navigation })}
            <div className="frame-crew">{guarded({ pad: Indicators, control: Control })}</div>
          </div>
          <div className="strip">
            <div className="news">{guarded({ notices: Notices, answer: LastAnswer })}</div>
            <div className="frame-tools">
              <Sound />
              <button type="button" className="dim pop-out" onClick={() => popOut(location.href)}>
                Pop out
              </button>
            </div>
          </div>
        </div>
      </header>
      <Page />
    </>
  );
}
