import type { ComponentType } from "react";
import { abort } from "../live/commands";
import { now, stand } from "../live/connection";
import { useStore } from "../live/store";
import { LastAnswer, Notices } from "../panels/Notices";
import type { StandProps } from "../panels/props";
import { CurrentState, Marks, Name, Timer } from "../panels/TopBar";
import { Guard } from "../ui/Guard";

type Page = ComponentType<StandProps>;

function Content({ page: Page }: { page: Page }) {
  const described = useStore(stand);
  const { status } = useStore(now);
  return described && <Page stand={described} status={status} />;
}

/** Surrounds every page of a live stand. It reads no data itself, so no data can take Abort away. */
export function Frame({ page }: { page: Page }) {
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
          <Guard name="The notices">
            <Notices />
          </Guard>
          <Guard name="The answer">
            <LastAnswer />
          </Guard>
        </div>
      </header>
      <Guard name="The page">
        <Content page={page} />
      </Guard>
    </>
  );
}
