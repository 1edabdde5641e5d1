import { useEffect, useRef } from "react";
import { Problem } from "../parts";
import { useAnswer } from "../requests";
import type { Drift } from "../types";
import { DriftHistory } from "./DriftHistory";
import { DriftSummary } from "./DriftSummary";
import { keyOf } from "./drift";
import { Filters, Lists } from "./Filters";
import { asked, useQuery } from "./query";
import { Coverage, Csv } from "./Scope";

export function DriftPage() {
  const [query] = useQuery();
  const request = asked(query);
  const { value: found, problem, loading } = useAnswer<Drift>(`/api/campaign/drift?${request}`);
  const { stands = [], profiles = [], reality = "real" } = found?.scope ?? {};
  const opened = found?.histories.filter(({ points }) => points.length) ?? [];
  const sensor = opened[0]?.sensor;
  const page = useRef<HTMLElement>(null);
  useEffect(() => {
    if (sensor) page.current?.querySelector(".sensor-history")?.scrollIntoView({ block: "nearest" });
  }, [sensor]);
  return (
    <main className="viewer run-list" aria-busy={loading} ref={page}>
      <Lists />
      <Filters what="sensors" stands={stands} profiles={profiles} reality={reality}>
        <Csv query={request} scope={found?.scope} />
      </Filters>
      <Problem>{problem}</Problem>
      {found && <Coverage scope={found.scope} />}
      {opened.map((history) => (
        <DriftHistory key={keyOf(history)} history={history} />
      ))}
      {found?.histories.length ? (
        <DriftSummary histories={found.histories} />
      ) : (
        !problem &&
        !found?.scope.pending && (
          <p className="loading dim">
            {found ? "No run that matches has a zero or a calibration. Imported runs give none." : "Loading"}
          </p>
        )
      )}
    </main>
  );
}
