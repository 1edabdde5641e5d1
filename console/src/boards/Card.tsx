import { useState } from "react";
import type { BoardStatus, Schemas, Stand, Status } from "../api/types";
import { events } from "../live/connection";
import { useStore } from "../live/store";
import { formatDuration, timeOfDay } from "../model/format";
import { linkOf } from "../panels/Boards";
import { Fact } from "../ui/Fact";
import { withholdsConfig } from "./flash";
import { Rate } from "./rate";

type Setup = Schemas["BoardSetup"];

interface Props {
  setup: Setup;
  board: BoardStatus;
  stand: Stand;
  status: Status;
}

const LOG_LEVELS = ["quiet", "USB only", "key events", "everything"];
const SHOWN_LINES = 50;

function Counter({ count, status }: { count: number; status: Status }) {
  const [rate] = useState(() => new Rate());
  const perSecond = rate.at(status.time_ns / 1e6, count);
  if (!count) return <span className="caution">none heard</span>;
  return (
    <>
      <span className={perSecond === 0 ? "caution" : ""}>
        {perSecond === null ? "measuring" : `${perSecond.toFixed(1)} /s`}
      </span>
      <span className="dim">, {count} in all</span>
    </>
  );
}

function Config({ setup, status }: Props) {
  if (setup.config_ms === null) return "it takes none";
  if (status.link_problem) return <span className="danger">not sent: {status.link_problem}</span>;
  if (withholdsConfig(status.flash, setup.id)) return <span className="caution">withheld, to flash it</span>;
  return `sent every ${formatDuration(setup.config_ms)}`;
}

function SelfTest({ setup, board: { self_test_failures: failures, self_test_ns }, stand }: Props) {
  if (!failures || self_test_ns === null) {
    return setup.has_self_test ? <span className="caution">not heard; it runs at boot</span> : "it has none";
  }
  const at = timeOfDay(self_test_ns, stand);
  if (!failures.length) return `passed at ${at}`;
  return <b className="danger">{`FAILED at ${at}: ${failures.join(", ")}`}</b>;
}

function Connectors({ setup, board }: Props) {
  const resultOf = ({ number, channel }: Setup["connectors"][number]) => {
    if (board.self_test_failures?.includes(channel)) return <b className="danger">FAIL</b>;
    return board.self_test_passed.includes(number) ? "PASS" : <span className="caution">UNKNOWN</span>;
  };
  return (
    <table aria-label={setup.has_self_test ? "Self-test by connector" : "Inputs"}>
      <tbody>
        {setup.connectors.map((connector) => (
          <tr key={connector.number}>
            <td className="dim">{connector.number}</td>
            <th scope="row">{connector.channel}</th>
            {setup.has_self_test && <td>{resultOf(connector)}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The event log reaches only so far back, so the status carries a board's last few lines as well. */
function Log({ label, board, stand }: Props & { label: string }) {
  const prefix = `${label}: `;
  const logged = useStore(events).filter(({ kind, text }) => kind === "log" && text.startsWith(prefix));
  const older = board.log.slice(0, Math.max(0, board.log.length - logged.length));
  const lines = logged
    .slice(-SHOWN_LINES)
    .map((line) => `${timeOfDay(line.time_ns, stand)} ${line.text.slice(prefix.length)}`);
  const text = [...older, ...lines].toReversed().join("\n");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <div className="log" role="log" aria-live="off" aria-label="Log, newest first" tabIndex={0}>
      {text || <span className="dim">It has logged nothing.</span>}
    </div>
  );
}

function FirmwareFacts(props: Props) {
  const { setup, board, status } = props;
  const isSilent = board.link === "lost" || board.link === "no heartbeat";
  return (
    <>
      <Fact name="Heartbeats">
        <Counter count={board.heartbeats} status={status} />
      </Fact>
      <Fact name="State">
        {board.state && !isSilent ? board.state : <span className="caution">unknown</span>}
        {board.state && isSilent && <span className="dim">, was {board.state}</span>}
      </Fact>
      <Fact name="Firmware">
        {board.firmware ? (
          <span className="hash" title={board.firmware}>
            {board.firmware}
          </span>
        ) : (
          <span className="dim">not reported</span>
        )}
      </Fact>
      <Fact name="Config">
        <Config {...props} />
      </Fact>
      <Fact name="Log level">
        {setup.log_level}, {LOG_LEVELS[setup.log_level]}
      </Fact>
      <Fact name="Self-test">
        <SelfTest {...props} />
      </Fact>
    </>
  );
}

export function Card(props: Props) {
  const { setup, board, stand, status } = props;
  const info = stand.boards.find(({ id }) => id === board.id);
  const [tone, link] = linkOf(board);
  return (
    <article aria-label={`Board ${board.id}`}>
      <header className="row">
        <h2>
          {board.id} {info?.key} <span className="dim">({info?.type})</span>
        </h2>
        <b className={tone && `tag filled ${tone}`}>{link}</b>
      </header>
      <dl>
        {setup.ip && (
          <Fact name="Address">
            {setup.ip}:{setup.port}
            {stand.simulated && <span className="caution"> simulated</span>}
          </Fact>
        )}
        <Fact name="Packets">
          <Counter count={board.packets} status={status} />
        </Fact>
        {board.packets > board.heartbeats && (
          <Fact name="Missing">
            {board.missing ? (
              <span className="caution">
                {board.missing} {board.missing === 1 ? "sample" : "samples"} per channel
              </span>
            ) : (
              "no gap seen"
            )}
          </Fact>
        )}
        {!setup.is_served && <FirmwareFacts {...props} />}
      </dl>
      {(setup.has_self_test || (setup.is_served && setup.ip)) && <Connectors {...props} />}
      {!setup.is_served && <Log {...props} label={`board ${board.id} (${info?.key})`} />}
    </article>
  );
}
