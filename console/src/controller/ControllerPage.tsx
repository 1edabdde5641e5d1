import { useState } from "react";
import type { Schemas } from "../api/types";
import { useOnce } from "../live/once";
import { NO_DATA } from "../model/bars";
import { Chart, type Line } from "../panels/Chart";
import { ChartSpan, type SpanS } from "../panels/ChartSpan";
import type { StandProps } from "../panels/props";
import { Readout } from "../panels/Readout";
import { Fact } from "../ui/Fact";
import { Guard } from "../ui/Guard";
import { Panel } from "../ui/Panel";
import { activityOf, row } from "./activity";
import "./controller.css";

type Props = StandProps & { info: Schemas["ControllerInfo"] };

const lines = (unit: string, labels: Record<string, string>): Line[] =>
  Object.entries(labels).map(([field, label]) => ({ channel: row(field), label, unit }));

const THRUST = lines("N", {
  "diagnostics.F_ref": "Thrust wanted",
  "diagnostics.F_estimated": "Thrust estimate",
});
const RATIO = lines("O/F", {
  "diagnostics.MR_ref": "Ratio wanted",
  "diagnostics.MR_estimated": "Ratio estimate",
});
const DUTY = lines("duty", { "actuation.duty_F": "Fuel", "actuation.duty_O": "Oxidiser" });
const FILTER = lines("filter", { "diagnostics.safety_filtered": "Pulse cut" });

function Now({ stand, status, info }: Props) {
  const { tone, word, why } = activityOf(stand, status);
  return (
    <Panel title="Now">
      <output className={`activity ${tone}`} aria-label="Activity">
        {word}
      </output>
      <p className="dim">{why}</p>
      <table>
        <thead>
          <tr>
            <th>Valve</th>
            <th>Duty</th>
            <th>Tank</th>
            <th>MEOP</th>
          </tr>
        </thead>
        <tbody>
          {info.feeds.map(({ valve, tank, meop_psi }) => {
            const duty = status?.valves.find(({ name }) => name === valve)?.duty;
            return (
              <tr key={valve}>
                <th scope="row">{valve}</th>
                <td>{duty == null ? <span className="dim">none</span> : `${Math.round(100 * duty)} %`}</td>
                <td>
                  <Readout
                    reading={status?.readings.find(({ name }) => name === tank) ?? NO_DATA}
                    unit="psi"
                  />
                </td>
                <td>{meop_psi} psi</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Panel>
  );
}

function Settings({ info }: Props) {
  const terms = {
    Mode: info.uses_table ? `${info.mode}, from a policy table` : info.mode,
    Target: info.target,
    Period: `${info.period_ms} ms`,
    Needs: info.inputs.join(", "),
    "If it fails": `Both valves shut, and ${info.on_fault === "abort" ? "the stand aborts" : "the burn blows down"}`,
  };
  return (
    <Panel title="Settings">
      <dl>
        {Object.entries(terms).map(([term, text]) => (
          <Fact key={term} name={term}>
            {text}
          </Fact>
        ))}
      </dl>
    </Panel>
  );
}

function Charts({ info }: Props) {
  const [spanS, setSpanS] = useState<SpanS>(10);
  const tanks = info.feeds.map(({ tank }) => ({ channel: tank, label: tank, unit: "psi" }));
  const charts = {
    thrust: THRUST,
    "mixture ratio": RATIO,
    duties: DUTY,
    "the safety filter": FILTER,
    "tank pressures": tanks,
  };
  return (
    <Panel title="Charts" tools={<ChartSpan spanS={spanS} onChange={setSpanS} />}>
      {Object.entries(charts).map(([title, traces]) => (
        <Guard key={title} name={`The chart of ${title}`}>
          <Chart title={title} lines={traces} spanMs={spanS * 1000} namesMarks={traces === RATIO} />
        </Guard>
      ))}
    </Panel>
  );
}

function NoController() {
  return (
    <Panel title="Controller">
      <p className="empty">The thrust controller is off on this stand.</p>
      <p className="empty dim">
        It needs two valves in [actuator_roles] with the roles "pwm_fuel" and "pwm_ox", the engine in
        plumbing.toml, and no "sequencer_owns_valves = true" in [controller_service]. If the profile has all
        that, the findings on the Stand page say what locks the burn.
      </p>
    </Panel>
  );
}

export function ControllerPage(props: StandProps) {
  const info = useOnce("/api/controller", props.stand.has_controller);
  if (!info)
    return (
      <main>{props.stand.has_controller ? <p className="loading dim">Loading</p> : <NoController />}</main>
    );
  return (
    <main className="thrust-control">
      <div>
        <Guard name="The activity">
          <Now {...props} info={info} />
        </Guard>
        <Settings {...props} info={info} />
      </div>
      <Charts {...props} info={info} />
    </main>
  );
}
