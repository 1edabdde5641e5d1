import { useState } from "react";
import { command } from "../live/commands";
import { now } from "../live/connection";
import { useStore } from "../live/store";
import { useControlRefusal, useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { Confirm, LAPSE_MS } from "../ui/Confirm";
import { Link } from "../ui/navigation";
import { useApproach } from "./approach";
import "./indicators.css";

function Occupied({ by }: { by: string }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <CommandButton
        what="Mark the pad clear"
        className="pad-state filled caution"
        refusal={useControlRefusal()}
        act={() => setAsking(true)}
      >
        Pad is occupied
      </CommandButton>
      {asking && (
        <Confirm
          title="Is everyone off the pad?"
          action="Mark the pad clear"
          lapseMs={LAPSE_MS}
          onConfirm={() => command("Mark the pad clear", "/api/pad", { occupied: false })}
          onClose={() => setAsking(false)}
        >
          <p>{by} marked it as occupied. Once it is clear, the stand can be pressurised and fired.</p>
        </Confirm>
      )}
    </>
  );
}

/** For the frame: the pad, and whether it is safe to approach. */
export function Indicators() {
  const { status } = useStore(now);
  const { words, tone, reason } = useApproach();
  const refusal = useOperatorRefusal();
  const by = status?.crew.pad_locked_by;
  return (
    <div className="indicators">
      <Link href="/checkout" className={`approach ${tone}`} title={reason}>
        {words}
      </Link>
      {by ? (
        <Occupied by={by} />
      ) : (
        <CommandButton
          what="Mark the pad occupied"
          className={status ? "pad-state" : "pad-state caution"}
          title={refusal ?? "Press to mark it as occupied"}
          refusal={refusal}
          act={(what) => command(what, "/api/pad", { occupied: true })}
        >
          {status ? "Pad is clear" : "Pad unknown"}
        </CommandButton>
      )}
    </div>
  );
}
