/** The two lists beside the plots: other runs, and this run's channels. */

import { type ReactNode, useState } from "react";
import { matches } from "../model/search";
import { Link } from "../ui/navigation";
import { CLOCKS, namesOf } from "./layers";
import { Marks, Problem, pageUrl, Search, Switch } from "./parts";
import { found } from "./RunList";
import { useAnswer } from "./requests";
import type { Channel, RunEntry } from "./types";
import { around, MAX_OVERLAYS, searchOf, type TabProps, viewOf } from "./view";

const FAMILIES: Record<string, string> = {
  SEQUENCER: "State",
  PT: "Pressures",
  LC: "Load cells",
  TC: "Thermocouples",
  RTD: "RTDs",
  T7: "LabJack inputs",
  ACT_CMD: "Valve commands",
  BV_CMD: "Ball valve commands",
  ACT: "Coil currents",
  BV: "Ball valve positions",
  ENC: "Encoders",
  ENV: "Environment",
};

export function OtherRuns({ info, view, change }: TabProps) {
  const { value: runs, problem } = useAnswer<RunEntry[]>("/api/runs");
  const [search, setSearch] = useState("");
  const add = (run: string) => {
    const overlays = [...view.overlays, { run, firing: 1 }];
    const first = view.firing === null && info.firings[0];
    change(first ? { overlays, firing: 1, span: around(first) } : { overlays }, "pushState");
  };
  const kept = searchOf({ ...viewOf(""), channels: view.channels, hardware: view.hardware });
  return (
    <>
      <div className="tools">
        <Search label="Search runs" value={search} onChange={setSearch} />
      </div>
      <Problem>{problem}</Problem>
      <ul className="others">
        {found(runs, search)
          .filter(({ status }) => status !== "unreadable")
          .map((run) => {
            const isThis = run.id === info.entry.id;
            const isLaid = view.overlays.some((overlay) => overlay.run === run.id);
            return (
              <li key={run.id}>
                <Link href={pageUrl(run.id) + kept} aria-current={isThis ? "page" : undefined}>
                  {run.id}
                </Link>
                <p className="dim">{run.description}</p>
                <p className="row">
                  <span>
                    <Marks run={run} />
                  </span>
                  {(!isThis || info.firings.length > 1) && (
                    <button
                      type="button"
                      aria-label={`Overlay ${run.id}`}
                      aria-pressed={isLaid}
                      disabled={!isLaid && view.overlays.length >= MAX_OVERLAYS}
                      onClick={() =>
                        isLaid
                          ? change({ overlays: view.overlays.filter((o) => o.run !== run.id) })
                          : add(run.id)
                      }
                    >
                      Overlay
                    </button>
                  )}
                </p>
              </li>
            );
          })}
      </ul>
    </>
  );
}

export function Picker({ info, view, change, chosen }: TabProps & { chosen: string[] }) {
  const [search, setSearch] = useState("");
  const [withFields, setWithFields] = useState(false);
  const offered = info.channels.filter(
    ({ name, field, component, family, unit }) =>
      (withFields || field === "value" || field === "tared" || chosen.includes(name)) &&
      matches(search, name, component, FAMILIES[family] ?? family, unit),
  );
  const families = [...new Set([...Object.keys(FAMILIES), ...offered.map(({ family }) => family)])];
  const choose = (channels: Channel[], on: boolean) => {
    const names = channels.map(({ name }) => name);
    change({
      channels: on ? [...new Set([...chosen, ...names])] : chosen.filter((name) => !names.includes(name)),
    });
  };
  const box = (channels: Channel[]) => (
    <input
      type="checkbox"
      checked={channels.every(({ name }) => chosen.includes(name))}
      onChange={({ target }) => choose(channels, target.checked)}
    />
  );

  return (
    <>
      <div className="tools">
        <Search label="Search channels" value={search} onChange={setSearch} />
        <Switch
          label="Names"
          choices={["Roles", "Hardware"]}
          on={view.hardware}
          onChange={(hardware) => change({ hardware })}
        />
        <button type="button" onClick={() => change({ channels: [] }, "pushState")}>
          Clear
        </button>
        <label>
          <input
            type="checkbox"
            checked={withFields}
            onChange={({ target }) => setWithFields(target.checked)}
          />
          Raw and status fields
        </label>
      </div>
      <div className="picker">
        {families.map((family) => {
          const channels = offered.filter((channel) => channel.family === family);
          return (
            channels.length > 0 && (
              <fieldset key={family} aria-label={FAMILIES[family] ?? family}>
                {/* biome-ignore lint/a11y/noLabelWithoutControl: `box` is one */}
                <label className="family label dim">
                  {box(channels)}
                  {FAMILIES[family] ?? (family || "Other")}
                </label>
                {channels.map((channel) => {
                  const [name, other] = namesOf(channel, info, view.hardware);
                  const clock = info.entry.source && CLOCKS[channel.clock]?.[1];
                  return (
                    // biome-ignore lint/a11y/noLabelWithoutControl: `box` is one
                    <label key={channel.name} title={clock ? `${other}, timed by ${clock}` : other}>
                      {box([channel])}
                      {name}
                    </label>
                  );
                })}
              </fieldset>
            )
          );
        })}
      </div>
    </>
  );
}

/** A side list that folds away. The browser remembers whether it is open. */
export function Side({ name, atFirst, children }: { name: string; atFirst: boolean; children: ReactNode }) {
  const key = `hotfire.side.${name}`;
  const [open, setOpen] = useState((localStorage.getItem(key) ?? `${atFirst}`) === "true");
  const toggle = () => {
    setOpen(!open);
    localStorage.setItem(key, `${!open}`);
  };
  return (
    <aside className={open ? "side open" : "side"} aria-label={name}>
      <button type="button" className="fold" aria-expanded={open} onClick={toggle}>
        {name} <span aria-hidden>{open ? "−" : "+"}</span>
      </button>
      {open && children}
    </aside>
  );
}
