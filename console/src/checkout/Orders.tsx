/** The checks that are worked out from the recording. */

import { useState } from "react";
import { request } from "../live/commands";
import { since } from "../model/format";
import { Link } from "../ui/navigation";
import { Choice, Field, Order, parseAmount } from "./forms";
import type { TabProps } from "./props";
import { TrendTable } from "./Trends";

const ATMOSPHERE = "Atmosphere";

function pressuresOf({ stand }: TabProps): string[] {
  return stand.channels
    .filter((c) => c.unit === "psi" && c.board && c.name !== c.entity)
    .map(({ name }) => name);
}

export function Leak(props: TabProps) {
  const { status, checkout } = props;
  const [span, setSpan] = useState("60");
  const [sensors, setSensors] = useState<string[]>([]);
  const span_s = parseAmount(span);
  const order = () => {
    if (!sensors.length) return "Choose the pressures that are shut in.";
    if (!span_s || span_s < 5 || span_s > 3600) return "Give 5 to 3600 seconds.";
    return (what: string) => request(what, "/api/checkout/leak", { sensors, span_s });
  };
  return (
    <>
      <p>
        Pressurise, shut the supply and hold. Then judge the end of the hold.{" "}
        {status && checkout.moved_ns !== null && (
          <b>No valve has been moved for {since(checkout.moved_ns, status)}.</b>
        )}
      </p>
      {status && <TrendTable {...props} status={status} heading="Pressure" unit="psi" />}
      <Order {...props} kind="leak" what="Judge the leak rate" order={order()}>
        <fieldset aria-label="Pressures">
          {pressuresOf(props).map((name) => (
            <label key={name}>
              <input
                type="checkbox"
                checked={sensors.includes(name)}
                onChange={({ target }) =>
                  setSensors(target.checked ? [...sensors, name] : sensors.filter((s) => s !== name))
                }
              />
              {name}
            </label>
          ))}
        </fieldset>
        <Field label="Over the last, s" value={span} onChange={setSpan} />
      </Order>
    </>
  );
}

export function DryRun(props: TabProps) {
  const [span, setSpan] = useState("10");
  const minutes = parseAmount(span);
  const order =
    minutes && minutes >= 0.1 && minutes <= 120
      ? (what: string) => request(what, "/api/checkout/valves", { span_s: 60 * minutes })
      : "Give 0.1 to 120 minutes.";
  return (
    <>
      <p>
        Step through the states until every valve has opened and closed. Then time each against its feedback.
      </p>
      <Order {...props} kind="valves" what="Time the valves" order={order}>
        <Field label="Over the last, min" value={span} onChange={setSpan} />
      </Order>
    </>
  );
}

const WATER = { fluid: "water", density: "998", viscosity: "1.0" };
// Outside the component, since each flow is started on another page.
let remembered = { ...WATER, valve: "", upstream: "", downstream: "", diameter: "" };

export function Flow(props: TabProps) {
  const state = props.stand.states.find(({ hold }) => hold?.kind === "flow");
  const [form, setForm] = useState({
    ...remembered,
    valve: remembered.valve || (state?.hold?.gate ?? ""),
    caught: "",
    nth: "",
  });
  if (!state)
    return <p className="empty dim">The profile has no flow state: none has is_flow and a [flow] table.</p>;
  const bind = (key: keyof typeof form) => ({
    value: form[key],
    onChange: (value: string) => {
      remembered = { ...form, [key]: value };
      setForm({ ...form, [key]: value });
    },
  });
  const order = () => {
    const { valve, upstream, fluid } = form;
    const [density_kg_m3, caught_kg] = [parseAmount(form.density), parseAmount(form.caught)];
    if (!valve || !upstream || !fluid.trim())
      return "Choose the valve and the upstream tap, and name the fluid.";
    if (!density_kg_m3 || !caught_kg) return "Give the density and the caught mass, such as 2.45.";
    if ([form.viscosity, form.diameter, form.nth].some((text) => text.trim() && !parseAmount(text))) {
      return "Viscosity, orifice and flow number are numbers, or blank.";
    }
    return (what: string) =>
      request(what, "/api/checkout/flow", {
        ...{ valve, upstream, fluid, density_kg_m3, caught_kg },
        downstream: form.downstream || null,
        viscosity_mpa_s: parseAmount(form.viscosity),
        diameter_mm: parseAmount(form.diameter),
        number: parseAmount(form.nth),
      });
  };
  const valves = state.moves.filter(({ open }) => open).map(({ valve }) => valve);
  return (
    <>
      <p>
        Run {state.name} from the <Link href="/">Stand page</Link>, which asks for its time and valve plan.
        Weigh what was caught, and enter it here.
      </p>
      <Order {...props} kind="flow" what="Work out the area" order={order()}>
        <Choice label="Valve" among={valves} none="Choose" {...bind("valve")} />
        <Choice label="Upstream tap" among={pressuresOf(props)} none="Choose" {...bind("upstream")} />
        <Choice label="Downstream tap" among={pressuresOf(props)} none={ATMOSPHERE} {...bind("downstream")} />
        <Field label="Fluid" isText {...bind("fluid")} />
        <Field label="Density, kg/m³" {...bind("density")} />
        <Field label="Viscosity, mPa·s" {...bind("viscosity")} />
        <Field label="Orifice, mm" {...bind("diameter")} />
        <Field label="Caught mass, kg" {...bind("caught")} />
        <Field label="Flow no., or last" {...bind("nth")} />
      </Order>
    </>
  );
}
