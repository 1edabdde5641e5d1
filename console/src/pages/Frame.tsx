import { Suspense } from "react";
import { abort } from "../live/commands";
import { now, stand } from "../live/connection";
import { useStore } from "../live/store";
import { LastAnswer, Notices } from "../panels/Notices";
import { CurrentState, Marks, Name, Timer } from "../panels/TopBar";
import { Guard } from "../ui/Guard";
import { Navigation, usePage } from "./pages";

function Page() {
  const { path, Content } = usePage();
  const described = useStore(stand);
  const { status } = useStore(now);
  return (
    <Guard key={path} name="The page">
      <Suspense fallback={<p className="loading dim">Loading</p>}>
        {described && <Content stand={described} status={status} />}
      </Suspense>
    </Guard>
  );
}

/** Surrounds every page of a live stand. It reads no data itself, so no data can take Abort away. */
export function Frame() {
  return (
    <>
      <header className="frame">
        <div className="top">
          <Guard name="The name">
            <Name />
          </Guard>
          <Guard name="The state">
            <CurrentState />
          </Guard>
          <Guard name="The timer">
            <Timer />
          </Guard>
          <Guard name="The link">
            <Marks />
          </Guard>
          <button type="button" className="abort" onClick={abort}>
            Abort
          </button>
        </div>
        <div className="strip">
          <Navigation />
          <Guard name="The notices">
            <Notices />
          </Guard>
          <Guard name="The answer">
            <LastAnswer />
          </Guard>
        </div>
      </header>
      <Page />
    </>
  );
}
