/** The forms for limits, redlines and states. */

import { keysAt, sensorNames, stateNames, valueAt, valveNames } from "./config";
import type { View } from "./draft";
import { Adder, Entry, type Field, Group } from "./Entry";

function number(key: string, label: string, absent = "none"): Field & { key: string } {
  return { key, label, kind: "number", absent };
}

function choice(key: string, label: string, options: string[]): Field & { key: string } {
  return { key, label, kind: "choice", options, size: 15 };
}

export function Limits({ view }: { view: View }) {
  const sensors = [...sensorNames(view), ...keysAt(view, "derived").map(String)];
  const states = stateNames(view);
  const line = [
    { ...choice("sensor", "Sensor", sensors), required: true, size: 18 },
    number("above", "Above"),
    number("below", "Below"),
  ];
  const pressures = ["NOP", "MEOP", "POP"].map((key) => number(key, `${key} psi`));
  const redlines = keysAt(view, "redlines");
  return (
    <>
      <Group title="Redlines" hint="Each is in its sensor's own unit.">
        <ul className="alike">
          {redlines.map((index) => (
            <Entry
              key={index}
              view={view}
              path={["redlines", index]}
              title={`Redline ${Number(index) + 1}`}
              removal={`It no longer watches ${valueAt(view, ["redlines", index, "sensor"])}.`}
              fields={[
                ...line,
                number("for_ms", "For ms", "0"),
                number("after_ms", "After ms", "0"),
                { ...choice("action", "Action", ["abort", "alarm", ...states]), absent: "(abort)" },
                {
                  key: "states",
                  label: "In states",
                  kind: "choices",
                  options: states,
                  absent: "every state",
                },
              ]}
            />
          ))}
        </ul>
        <Adder
          what="a redline"
          fields={line}
          edit={(values) => ({ do: "add table", path: ["redlines", redlines.length], values })}
        />
      </Group>
      <Group
        title="Pressure limits"
        hint="NOP is normal, passing MEOP raises an alarm, and POP is the proof pressure."
      >
        <ul className="alike">
          {keysAt(view, "pressure_limits").map((name, place) => (
            <Entry
              // By place, so that a row keeps the focus while it is renamed.
              key={place}
              view={view}
              path={["pressure_limits", name]}
              title={String(name)}
              naming="editable"
              removal="Its gauge loses its marks, and its MEOP alarm ends."
              fields={pressures}
            />
          ))}
        </ul>
        <Adder
          what="limits"
          fields={[choice("name", "Sensor", sensors), ...pressures]}
          edit={({ name, ...values }) => ({
            do: "add table",
            path: ["pressure_limits", String(name)],
            values,
          })}
        />
      </Group>
    </>
  );
}

export function States({ view }: { view: View }) {
  const states = stateNames(view);
  const scripts = view.files.flatMap(({ name }) => name.match(/(?<=^scripts\/).*/) ?? []);
  const gate = choice("gate_actuator", "Gate valve", valveNames(view));
  const fields: Field[] = [
    { ...number("id", "Id"), required: true, size: 3 },
    { key: "is_boot", label: "Boot", kind: "flag" },
    { key: "is_safing", label: "Safing", kind: "flag" },
    { key: "is_abort", label: "Abort", kind: "flag" },
    { key: "is_flow", label: "Flow", kind: "flag" },
    number("hold_ms", "Hold ms"),
    choice("then", "Then", states),
    number("panel_row", "Panel row"),
    number("panel_col", "Column"),
  ];
  const scripted = [
    { ...choice("script_file", "Script", scripts), size: 20 },
    number("script_timeout_ms", "Timeout ms"),
    choice("script_return_target", "At its end", states),
    choice("script_timeout_target", "At its timeout", states),
  ];
  const timers = {
    safety: ["Abort", [choice("abort_state", "Leads to", states)]],
    fire: [
      "Burn",
      [
        choice("state", "State", states),
        gate,
        number("duration_ms", "Duration ms", "default"),
        number("extended_ms", "Extended ms", "default"),
        choice("expiry_target", "Then", states),
      ],
    ],
    flow: [
      "Flow test",
      [
        gate,
        number("duration_ms", "Duration ms"),
        number("max_ms", "Longest ms"),
        choice("return_target", "Then", states),
      ],
    ],
  } satisfies Record<string, [string, Field[]]>;
  return (
    <>
      <Group title="States" hint="A new name is carried into the tables, scripts, timers and redlines.">
        <ul className="alike">
          {keysAt(view, "states").map((index) => (
            <Entry
              key={index}
              view={view}
              path={["states", index]}
              title={String(valueAt(view, ["states", index, "name"]) ?? "")}
              naming="editable"
              removal="Its columns and its row go with it. The checker points out what still uses it."
              fields={fields}
              script={scripted}
            />
          ))}
        </ul>
        <Adder
          what="a state"
          fields={[
            { key: "name", label: "Name", kind: "text", size: 22, required: true },
            choice("like", "Valves as in", states),
          ]}
          edit={({ name, like }) => ({ do: "add state", name: String(name), like: String(like) })}
        />
      </Group>
      <Group title="Abort, burn and flow test">
        <ul>
          {Object.entries(timers).map(([table, [title, own]]) => (
            <Entry key={table} view={view} path={[table]} title={title} naming="fixed" fields={own} />
          ))}
        </ul>
      </Group>
    </>
  );
}
