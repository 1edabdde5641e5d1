import type { Reading, Schemas, Status } from "../api/types";
import { command } from "../live/commands";
import { since } from "../model/format";
import { Readout } from "../panels/Readout";
import { useControlRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { NoLiveData } from "../ui/Panel";
import type { TabProps } from "./props";

function Rate({ trend: { per_min, margin, problem }, unit }: { trend: Schemas["Trend"]; unit: string }) {
  if (per_min === null || margin === null) return <td className="caution">{problem}</td>;
  const rounded = Number(per_min.toFixed(1));
  return (
    <td>
      {rounded > 0 && "+"}
      {rounded.toFixed(1)}{" "}
      <span className="dim">
        ± {margin.toFixed(1)} {unit}/min
      </span>
    </td>
  );
}

function Tare({ reading: { name, tare } }: { reading: Reading }) {
  const on = tare === null || tare === undefined;
  const word = on ? "Tare" : "Untare";
  return (
    <CommandButton
      what={`${word} ${name}`}
      aria-label={`${word} ${name}`}
      refusal={useControlRefusal()}
      act={(what) => command(what, "/api/calibration/tare", { sensors: [name], on })}
    >
      {word}
    </CommandButton>
  );
}

interface TableProps extends TabProps {
  status: Status;
  heading: string;
  unit: string;
}

export function TrendTable({ stand, status, checkout, heading, unit }: TableProps) {
  const trends = checkout.trends.filter(({ name }) =>
    stand.channels.some((c) => c.name === name && c.unit === unit),
  );
  if (!trends.length) return null;
  return (
    <table className="trends" aria-label={heading}>
      <thead>
        <tr>
          <th>{heading}</th>
          <th>Now, {unit}</th>
          <th>Rate</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {trends.map((trend) => {
          const reading = status.readings.find(({ name }) => name === trend.name);
          if (!reading) return null;
          return (
            <tr key={trend.name}>
              <th scope="row">{trend.name}</th>
              <td>
                <Readout reading={reading} unit={unit} />
              </td>
              <Rate trend={trend} unit={unit} />
              <td>
                {trend.word && <b className={trend.word === "stable" ? "tag filled" : "tag"}>{trend.word}</b>}
                {unit === "kg" && <Tare reading={reading} />}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

export function Trends({ status, ...props }: TabProps) {
  if (!status) return <NoLiveData />;
  return (
    <>
      <TrendTable {...props} status={status} heading="Pressure" unit="psi" />
      <TrendTable {...props} status={status} heading="Load" unit="kg" />
      <TrendTable {...props} status={status} heading="Temperature" unit="°C" />
    </>
  );
}

export function Stays({ status, stays }: { status: Status; stays: Schemas["Stay"][] }) {
  return (
    <ul className="list">
      <li className="row">
        <b>{status.state}</b> for {since(status.entered_ns, status)}
      </li>
      {stays.map(
        ({ state, left_ns }) =>
          state !== status.state &&
          typeof left_ns === "number" && (
            <li key={state} className="row">
              <span>{state}</span> left {since(left_ns, status)} ago
            </li>
          ),
      )}
    </ul>
  );
}
