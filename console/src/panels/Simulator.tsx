import { useState } from "react";
import type { Fault, Simulator as SimulatorState } from "../api/types";
import { request } from "../live/commands";
import { useControlRefusal, useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { NoLiveData } from "../ui/Panel";

const WHOLE_TEST = "nominal";

function play(name: string): void {
  void request(`Start ${name}`, "/api/sim/play", { scenario: name });
}

function Stop({ name }: { name: string }) {
  return (
    <CommandButton
      what={`Stop playing ${name}`}
      className="caution"
      refusal={useOperatorRefusal()}
      act={(what) => request(what, "/api/sim/stop")}
    />
  );
}

/** The demo's one button. */
export function WholeTest({ simulator }: { simulator: SimulatorState | null }) {
  const refusal = useControlRefusal();
  if (simulator?.playback?.outcome === "playing") return <Stop name={simulator.playback.scenario} />;
  if (!simulator?.scenarios.some(({ name }) => name === WHOLE_TEST)) return null;
  return (
    <CommandButton
      what="Watch a whole test"
      className="filled"
      refusal={refusal}
      act={() => play(WHOLE_TEST)}
    />
  );
}

function Faults({ simulator }: { simulator: SimulatorState }) {
  const [chosen, setChosen] = useState({ kind: "", target: "", amount: "" });
  const choice = simulator.faults.find(({ kind }) => kind === chosen.kind) ?? simulator.faults[0];
  if (!choice) return null;
  const target = choice.targets.find((name) => name === chosen.target) ?? choice.targets[0] ?? null;
  const amount = chosen.amount ? Number(chosen.amount) : choice.default;
  const nameOf = (fault: Fault) =>
    [simulator.faults.find(({ kind }) => kind === fault.kind)?.label, fault.target, fault.amount]
      .filter((part) => part != null)
      .join(", ");
  const fault = { kind: choice.kind, target, amount };

  return (
    <div>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          void request(`Inject ${nameOf(fault)}`, "/api/sim/inject", fault);
        }}
      >
        <select
          aria-label="Fault"
          value={choice.kind}
          onChange={(e) => setChosen({ kind: e.target.value, target: "", amount: "" })}
        >
          {simulator.faults.map(({ kind, label }) => (
            <option key={kind} value={kind}>
              {label}
            </option>
          ))}
        </select>
        {target !== null && (
          <select
            aria-label="Target"
            value={target}
            onChange={(e) => setChosen({ ...chosen, target: e.target.value })}
          >
            {choice.targets.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        {choice.default !== null && (
          <span>
            <input
              type="number"
              step="any"
              aria-label="Amount"
              placeholder={`${choice.default}`}
              value={chosen.amount}
              onChange={(e) => setChosen({ ...chosen, amount: e.target.value })}
            />{" "}
            {choice.unit}
          </span>
        )}
        <button type="submit">Inject</button>
      </form>
      {simulator.active.map((active) => (
        <p key={nameOf(active)} className="row caution">
          Injected: {nameOf(active)}
          <button
            type="button"
            aria-label={`Clear ${nameOf(active)}`}
            onClick={() => request(`Clear ${nameOf(active)}`, "/api/sim/clear", active)}
          >
            Clear
          </button>
        </p>
      ))}
    </div>
  );
}

function Scenarios({ simulator }: { simulator: SimulatorState }) {
  const [chosen, setChosen] = useState(WHOLE_TEST);
  const refusal = useControlRefusal();
  const { scenarios, playback } = simulator;
  const scenario = scenarios.find(({ name }) => name === chosen) ?? scenarios[0];
  if (!scenario) return <p className="dim">This profile has no scenarios.</p>;
  return (
    <div>
      <div className="row">
        <select aria-label="Scenario" value={scenario.name} onChange={(e) => setChosen(e.target.value)}>
          {scenarios.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {playback?.outcome === "playing" ? (
          <Stop name={playback.scenario} />
        ) : (
          <CommandButton what="Play" refusal={refusal ?? scenario.problem} act={() => play(scenario.name)} />
        )}
      </div>
      <p className={scenario.problem ? "danger" : "dim"}>{scenario.problem ?? scenario.description}</p>
      {playback && (
        <>
          <p className={playback.outcome === "failed" ? "danger" : ""}>
            <b>
              {playback.scenario}: {playback.outcome}
            </b>
          </p>
          <p className="lines">{playback.lines.toReversed().join("\n")}</p>
        </>
      )}
    </div>
  );
}

export function Simulator({ simulator }: { simulator: SimulatorState | null }) {
  const refusal = useOperatorRefusal();
  if (!simulator) return <NoLiveData />;
  if (refusal) return <p className="empty dim">Faults and scenarios are for operators: {refusal}.</p>;
  return (
    <div className="simulator">
      <Faults simulator={simulator} />
      <Scenarios simulator={simulator} />
    </div>
  );
}
