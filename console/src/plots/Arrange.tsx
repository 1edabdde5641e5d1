import type { ChannelInfo } from "../api/types";
import { type Arrangement, MAX_CHARTS } from "./views";

interface PickProps {
  label: string;
  options: string[];
  onPick: (name: string) => void;
}

/** With a button of its own, since the arrow keys change a closed list's choice at every press. */
function Pick({ label, options, onPick }: PickProps) {
  if (!options.length) return null;
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        onPick(new FormData(event.currentTarget).get("name") as string);
      }}
    >
      <select name="name" aria-label={label}>
        {options.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <button type="submit" aria-label={`Add ${label.toLowerCase()}`}>
        Add
      </button>
    </form>
  );
}

interface NamesProps {
  kind: string;
  names: string[];
  options: string[];
  onChange: (names: string[]) => void;
}

function Names({ kind, names, options, onChange }: NamesProps) {
  return (
    <>
      <ul className="names">
        {names.map((name) => (
          <li key={name}>
            <button
              type="button"
              aria-label={`Remove ${name}`}
              onClick={() => onChange(names.filter((other) => other !== name))}
            >
              {name} ×
            </button>
          </li>
        ))}
      </ul>
      <Pick
        label={kind}
        options={options.filter((name) => !names.includes(name))}
        onPick={(name) => onChange([...names, name])}
      />
    </>
  );
}

interface Props {
  view: Arrangement;
  channels: ChannelInfo[];
  valves: string[];
  onChange: (view: Arrangement) => void;
}

export function Arrange({ view, channels, valves, onChange }: Props) {
  const { charts } = view;
  const setCharts = (changed: string[][]) =>
    onChange({ ...view, charts: changed.filter((names) => names.length) });
  const namesIn = (some: ChannelInfo[]) => some.map(({ name }) => name);
  return (
    <>
      {charts.map((names, index) => {
        const unit = channels.find(({ name }) => names.includes(name))?.unit;
        return (
          <fieldset key={index} aria-label={`Chart ${index + 1}`}>
            <div className="row">
              <h3>Chart {index + 1}</h3>
              <button
                type="button"
                disabled={!index}
                onClick={() => setCharts(charts.toSpliced(index, 1).toSpliced(index - 1, 0, names))}
              >
                Up
              </button>
              <button type="button" onClick={() => setCharts(charts.toSpliced(index, 1))}>
                Remove
              </button>
            </div>
            <Names
              kind="Channel"
              names={names}
              options={namesIn(channels.filter((channel) => channel.unit === unit))}
              onChange={(changed) => setCharts(charts.with(index, changed))}
            />
          </fieldset>
        );
      })}
      {charts.length < MAX_CHARTS && (
        <fieldset>
          <h3>Another chart</h3>
          <Pick
            label="New chart"
            options={namesIn(channels)}
            onPick={(name) => setCharts([...charts, [name]])}
          />
        </fieldset>
      )}
      <fieldset>
        <h3>Valves beside the charts</h3>
        <Names
          kind="Valve"
          names={view.valves}
          options={valves}
          onChange={(changed) => onChange({ ...view, valves: changed })}
        />
      </fieldset>
    </>
  );
}
