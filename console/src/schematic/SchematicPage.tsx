import { useOnce } from "../live/once";
import type { StandProps } from "../panels/props";
import { Guard } from "../ui/Guard";
import { Panel } from "../ui/Panel";
import { Drawing } from "./Drawing";
import { LineLegend, SymbolLegend } from "./Legend";
import { Live } from "./live";
import { SensorTag, ValveTag } from "./Tags";
import "./schematic.css";

const STARTER = `[bottles.Bottle]
volume_l = 9
pressure_psi = 2000

[valves]  # by their names in config.toml
"VALVE" = { from = "Bottle", to = "ambient", cda_mm2 = 10 }

[sensors]
"SENSOR" = "Bottle"`;

function HowToDraw() {
  return (
    <Panel title="No drawing">
      <p>
        This profile describes no pipework. To get a drawing, put a <b>plumbing.toml</b> beside its
        config.toml. List the bottles, tanks and junctions, what each valve joins and where each sensor is. It
        needs no coordinates. For a start:
      </p>
      <pre>{STARTER}</pre>
      <p>
        <b>hotfire init DIR</b> writes a whole example, and <b>hotfire check PROFILE</b> checks yours. The
        next run draws it.
      </p>
    </Panel>
  );
}

function undrawn({ schematic, stand }: Live) {
  const valveLinks = schematic.links.filter(({ kind }) => kind === "solenoid" || kind === "ball");
  const drawn = new Set([schematic.igniter, ...valveLinks.map(({ name }) => name)]);
  // A valve board's channels are feedback or spare, and a derived channel is on no board.
  const boards = new Set(stand.boards.filter(({ has_valves }) => !has_valves).map(({ id }) => id));
  return {
    valves: Object.keys(schematic.valve_boards).filter((name) => !drawn.has(name)),
    sensors: stand.channels
      .filter(
        ({ name, valve, board }) => !valve && boards.has(board) && !Object.hasOwn(schematic.sensors, name),
      )
      .map(({ name }) => name),
    findings: stand.findings.filter(({ file }) => file === "plumbing.toml"),
  };
}

function Undrawn({ live, title }: { live: Live; title: string }) {
  const { valves, sensors, findings } = undrawn(live);
  return (
    <Panel title={title}>
      {valves.length + sensors.length === 0 && <p className="dim">Every valve and sensor is drawn.</p>}
      <div className="loose">
        {valves.map((name) => (
          <ValveTag key={name} valve={live.valve(name)} />
        ))}
      </div>
      <div className="loose">
        {sensors.map((name) => (
          <SensorTag key={name} sensor={live.sensor(name)} />
        ))}
      </div>
      {findings.map(({ file, line, message, fix }) => (
        <p key={`${line} ${message}`} className="caution">
          {file}:{line}: {message} {fix}
        </p>
      ))}
    </Panel>
  );
}

/** A drawing that lacks something says so above itself, since the list is below the fold. */
function Lacks({ live }: { live: Live }) {
  const { valves, sensors, findings } = undrawn(live);
  const count = valves.length + sensors.length + findings.length;
  return count > 0 && <b className="caution">{count} not drawn: see below</b>;
}

export function SchematicPage({ stand, status }: StandProps) {
  const schematic = useOnce("/api/schematic");
  if (!schematic) return <p className="loading dim">Loading</p>;
  const live = new Live(schematic, stand, status);
  const isDrawn = schematic.places.length > 0;
  return (
    <main className="schematic">
      {isDrawn ? (
        <>
          <header>
            <LineLegend />
            <Lacks live={live} />
          </header>
          <Guard name="The drawing">
            <Drawing live={live} />
          </Guard>
        </>
      ) : (
        <HowToDraw />
      )}
      <Guard name="The list">
        <Undrawn live={live} title={isDrawn ? "Not drawn" : "Valves and readings"} />
      </Guard>
      {isDrawn && <SymbolLegend />}
    </main>
  );
}
