import "./viewer.css";
import { useStore } from "../live/store";
import { place } from "../ui/navigation";
import { DriftPage } from "./campaign/DriftPage";
import { FiringsPage } from "./campaign/FiringsPage";
import { RunList } from "./RunList";
import { RunPage } from "./RunPage";
import { useAnswer } from "./requests";
import type { Session } from "./types";

/** The lists at /runs and below it, and each run at /runs/ID, /runs/ID/config and /runs/ID/report. */
export function Viewer() {
  const { pathname, search } = useStore(place);
  const [, , id, tab = ""] = pathname.split("/");
  const isOperator = useAnswer<Session>("/api/session").value?.role === "operator";
  const archive = useAnswer<string | null>("/api/archive");
  const mayChange = isOperator && !archive.value;
  if (id === "burns") return <FiringsPage key={id} kind="burn" name="Burns" />;
  if (id === "flow-tests") return <FiringsPage key={id} kind="flow" name="Flow tests" />;
  if (id === "drift") return <DriftPage />;
  return id ? (
    <RunPage key={id} id={decodeURIComponent(id)} tab={tab} search={search} mayChange={mayChange} />
  ) : (
    <RunList mayChange={mayChange} />
  );
}
