import { request } from "../live/commands";
import { usePolled } from "../live/polling";
import { timeOfDay } from "../model/format";
import { useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { NoLiveData } from "../ui/Panel";
import type { TabProps } from "./props";
import { ResultTables, VerdictTag } from "./Result";

export function Sheet({ stand, status, checkout }: TabProps) {
  const sheet = usePolled("/api/checkout/sheet");
  const refusal = useOperatorRefusal();
  const last = checkout.results.find(({ kind }) => kind === "sheet");
  if (!status || !sheet) return <NoLiveData />;
  return (
    <>
      <div className="row">
        <p role="status" aria-label="Verdict">
          <VerdictTag verdict={sheet.verdict} />
          {sheet.summary}
        </p>
        <CommandButton
          what="Keep this sheet"
          refusal={refusal}
          act={(what) => request(what, "/api/checkout/sheet")}
        />
      </div>
      <p className="dim">
        Live. Profile {stand.name}, hash {stand.digest.slice(0, 12)}.{" "}
        {last ? `${last.by} last kept a sheet at ${timeOfDay(last.time_ns, stand)}.` : "None is kept yet."}
      </p>
      <ResultTables result={sheet} />
    </>
  );
}
