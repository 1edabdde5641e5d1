import { command } from "../live/commands";
import { useControlRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { type Job, turnOf } from "./flash";

const TONES: Record<string, string> = { failed: "danger", "not tried": "caution", "power cycle": "caution" };

export function FlashProgress({ job }: { job: Job }) {
  const refusal = useControlRefusal();
  const turn = turnOf(job);
  return (
    <section className="flash-progress" aria-label="Update">
      <p className="dim">
        {turn ? "Under way" : "Last update"}: image {job.digest}, by {job.by}
      </p>
      <ul>
        {job.boards.map(({ id, step, text, percent }) => (
          <li key={id} className={TONES[step]}>
            Board {id}: <b className="label">{step}</b>, {step === "sending" ? `${percent} %` : text}
            {step === "sending" && <progress aria-label={`Sent to board ${id}`} max={100} value={percent} />}
          </li>
        ))}
      </ul>
      {turn && (
        <CommandButton
          what="Cancel the update"
          refusal={refusal}
          act={(what) => command(what, "/api/firmware/cancel", {})}
        />
      )}
    </section>
  );
}
