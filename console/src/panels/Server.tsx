import type { Stand } from "../api/types";
import { usePolled } from "../live/polling";
import { Fact } from "../ui/Fact";
import { NoLiveData } from "../ui/Panel";

function counts(byName: Record<string, number> | undefined): string {
  if (!byName) return "unknown";
  const pairs = Object.entries(byName).map(([name, count]) => `${name} (${count})`);
  return pairs.join(", ") || "none";
}

export function Server({ stand }: { stand: Stand }) {
  const debug = usePolled("/api/debug");
  if (!debug?.host) return <NoLiveData />;
  const { host, rejects } = debug;
  const facts = {
    Run: stand.run,
    Interface: host.link_problem ?? [host.interface?.name, host.interface?.address].join(" "),
    "Receive buffer": `${Math.round(host.receive_buffer_bytes / 1024)} KiB`,
    "Kernel drops": host.kernel_drops ?? "not reported by this system",
    Rejected: counts(rejects?.by_cause),
    "Unknown senders": counts(rejects?.unknown_senders),
    Processes: host.processes
      .map(
        ({ name, pid, restarts }) =>
          `${name} ${pid ? "up" : "DOWN"}${restarts ? ` (restarts: ${restarts})` : ""}`,
      )
      .join(", "),
    Consoles: debug.consoles,
  };
  return (
    <dl className="facts">
      {Object.entries(facts).map(([name, fact]) => (
        <Fact key={name} name={name}>
          {fact}
        </Fact>
      ))}
    </dl>
  );
}
