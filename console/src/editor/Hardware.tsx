/** The forms for boards, and for the sensors and valves on them. */

import { keysAt, sensorNames, valueAt, valveNames } from "./config";
import type { View } from "./draft";
import { Adder, Entry, type Field, Group } from "./Entry";

const VALVE_BOARDS = ["ACTUATOR", "BALL_VALVE"];
const TYPES = ["PT", "TC", "RTD", "LC", "ENCODER", "ENVIRONMENTAL", ...VALVE_BOARDS];
const NAME = { key: "name", label: "Name", kind: "text", size: 22, required: true } as const;

function boardsOf(view: View) {
  return keysAt(view, "boards").map((key) => {
    const at = (field: string) => valueAt(view, ["boards", key, field]);
    const id = Number(at("board_id") ?? at("id"));
    return { key: String(key), type: String(at("type")), id, isOff: at("enabled") === false };
  });
}

function ownFields(type: string): Field[] {
  if (type === "ACTUATOR") return [{ key: "designated_survivor", label: "Survivor", kind: "flag" }];
  if (VALVE_BOARDS.includes(type)) return [];
  const reference: Field = {
    key: "voltage_reference",
    label: "Reference",
    kind: "choice",
    options: [0, 1, 2],
    words: { 0: "2.5 V", 1: "Supply", 2: "5 V" },
    absent: "(2.5 V)",
    size: 7,
  };
  const signals = ["0-5V ratiometric", "4-20 mA absolute"];
  const signal: Field = {
    key: "pt_type",
    label: "Signal",
    kind: "choice",
    options: signals,
    absent: "not set",
  };
  return type === "PT" ? [reference, { ...signal, size: 16 }] : [reference];
}

export function Boards({ view }: { view: View }) {
  const options = [...TYPES, ...keysAt(view, "sensor_types")];
  const common: (Field & { key: string })[] = [
    { key: "type", label: "Type", kind: "choice", options, required: true, size: 12 },
    { key: "board_id", label: "Id", kind: "number", required: true, size: 3 },
    { key: "ip", label: "Address", kind: "text", absent: "192.168.2.<id>", size: 14 },
  ];
  return (
    <>
      <Group
        title="Stand"
        hint="Runs are compared by stand. Give all the profiles of one stand the same name."
      >
        <ul>
          <Entry
            view={view}
            path={["stand"]}
            title="Stand"
            fields={[{ key: "name", label: "Name", kind: "text", absent: "the profile's", size: 28 }]}
          />
        </ul>
      </Group>
      <Group title="Boards" hint="A board's other keys are in config.toml, under Files.">
        <ul>
          {boardsOf(view).map(({ key, type }) => (
            <Entry
              key={key}
              view={view}
              path={["boards", key]}
              title={key}
              naming="fixed"
              removal="Its sensors' roles and datasheet values go with it."
              fields={[
                { key: "enabled", label: "Enabled", kind: "flag", absent: "true" },
                ...common,
                { key: "active_connectors", label: "Connectors", kind: "numbers", size: 28 },
                ...ownFields(type),
              ]}
            />
          ))}
        </ul>
        <Adder
          what="a board"
          fields={[NAME, ...common]}
          edit={({ name, ...values }) => ({ do: "add table", path: ["boards", String(name)], values })}
        />
      </Group>
    </>
  );
}

function sensorFields(board: string, type: string, table: string, name: string): Field[] {
  const connector: Field = { key: [table, name], label: "Connector", kind: "number", required: true };
  const at = (what: string) => [`calibration_${what}_${board}`, name];
  const options = ["physics", "linear", "cubic", "robust", "blend"];
  const model: Field = {
    key: at("model"),
    label: "Model",
    kind: "choice",
    options,
    absent: "default",
    size: 8,
  };
  const number = (what: string, label: string): Field => ({
    key: at(what),
    label,
    kind: "number",
    absent: "default",
    size: 12,
  });
  if (type === "PT") return [connector, model, number("full_scale", "Full scale psi")];
  if (type !== "LC") return [connector];
  return [connector, model, number("full_scale", "Full scale kg"), number("sensitivity", "mV/V")];
}

export function Sensors({ view }: { view: View }) {
  const boards = boardsOf(view).filter(({ type }) => type !== "T7" && !VALVE_BOARDS.includes(type));
  const isShared = (table: string) => !keysAt(view, table).length && keysAt(view, "sensor_roles").length > 0;
  return (
    <>
      <p className="dim">Calibration is filed by name, so a renamed sensor must be calibrated again.</p>
      {boards.map(({ key, type, id, isOff }) => {
        const table = isShared(`sensor_roles_${key}`) ? "sensor_roles" : `sensor_roles_${key}`;
        return (
          <Group key={key} title={`${key}: ${type} board ${id}${isOff ? ", disabled" : ""}`}>
            <ul className="alike">
              {keysAt(view, table).map((name, place) => (
                <Entry
                  // By place, so that a row keeps the focus while it is renamed.
                  key={place}
                  view={view}
                  path={[table, name]}
                  title={String(name)}
                  naming="editable"
                  removal="Its datasheet values go with it. The checker points out what still uses it."
                  fields={sensorFields(key, type, table, String(name))}
                />
              ))}
            </ul>
            <Adder
              what="a sensor"
              fields={[NAME, { key: "connector", label: "Connector", kind: "number", required: true }]}
              edit={({ name = "", connector = "" }) =>
                sensorNames(view).includes(String(name))
                  ? `There is a sensor called ${name} already.`
                  : { do: "set", path: [table, String(name)], value: connector }
              }
            />
          </Group>
        );
      })}
    </>
  );
}

export function Valves({ view }: { view: View }) {
  const boards = boardsOf(view).filter(({ type }) => VALVE_BOARDS.includes(type));
  const polarity = {
    label: "Without power",
    kind: "choice",
    options: ["NC", "NO"],
    words: { NC: "Closed (NC)", NO: "Open (NO)" },
    required: true,
    size: 11,
  } satisfies Partial<Field>;
  const board = {
    label: "Board",
    kind: "choice",
    options: boards.map(({ id }) => id),
    words: Object.fromEntries(boards.map(({ id, key }) => [id, `${id} ${key}`])),
    required: true,
    size: 20,
  } satisfies Partial<Field>;
  const channel = { label: "Channel", kind: "number", required: true } as const;
  return (
    <Group title="Valves" hint="A new valve starts, in every state, where it is without power.">
      <ul className="alike">
        {valveNames(view).map((name, place) => (
          <Entry
            // By place, so that a row keeps the focus while it is renamed.
            key={place}
            view={view}
            path={["actuator_roles", name]}
            title={name}
            naming="editable"
            removal="Its positions, delays and plumbing go with it."
            fields={[
              { ...polarity, key: 0 },
              { ...board, key: 2 },
              { ...channel, key: 1 },
              { key: 3, label: "Pulsed as", kind: "choice", options: ["pwm_fuel", "pwm_ox"], size: 8 },
              { key: ["valves", name, "travel_ms"], label: "Travel ms", kind: "number", absent: "default" },
            ]}
          />
        ))}
      </ul>
      <Adder
        what="a valve"
        fields={[
          NAME,
          { ...polarity, key: "polarity" },
          { ...board, key: "board" },
          { ...channel, key: "channel" },
        ]}
        edit={({ name, polarity, board, channel }) => ({
          do: "add valve",
          name: String(name),
          polarity: polarity === "NO" ? "NO" : "NC",
          board: Number(board),
          channel: Number(channel),
        })}
      />
    </Group>
  );
}
