import type { Link, Part, Place } from "./graph";
import type { Live } from "./live";
import * as symbols from "./symbols";
import { SensorTag, ValveTag } from "./Tags";

const VESSELS = {
  supply: symbols.SupplySymbol,
  bottle: symbols.BottleSymbol,
  junction: symbols.JunctionSymbol,
  chamber: symbols.ChamberSymbol,
};

function PlacePart({ place, live }: { place: Place; live: Live }) {
  const { name, kind, liquid } = place;
  const title = <p className="name">{kind === "chamber" ? "Chamber" : name}</p>;
  const sensors = live
    .sensorsAt(name)
    .map((each) => <SensorTag key={each.name} sensor={each} place={name} />);
  if (kind !== "tank") {
    const Vessel = VESSELS[kind];
    return (
      <>
        {title}
        {kind === "chamber" && sensors}
        <Vessel />
        {liquid && <p className="name dim">{liquid}</p>}
        {kind !== "chamber" && sensors}
      </>
    );
  }
  const level = live.level(place);
  return (
    <div className="tank">
      <symbols.TankSymbol level={level} />
      <div>
        {title}
        <p className="name dim">{liquid}</p>
        {sensors}
        {level !== undefined && (
          <p className={level === null ? "line caution" : "line"}>
            {level === null ? "Level unknown" : `${Math.round(level * 100)} % full`}
          </p>
        )}
      </div>
    </div>
  );
}

function LinkPart({ link, live }: { link: Link; live: Live }) {
  const { name, kind, has_check_valve: isChecked, set_psi } = link;
  if (kind === "solenoid" || kind === "ball") {
    const valve = live.valve(name);
    const symbol = <symbols.ValveSymbol isBall={kind === "ball"} isChecked={isChecked} {...valve} />;
    return <ValveTag valve={valve} symbol={symbol} />;
  }
  return (
    <>
      <p className="name">{name}</p>
      {kind === "orifice" ? <symbols.OrificeSymbol isChecked={isChecked} /> : <symbols.RegulatorSymbol />}
      {set_psi !== null && <p className="name dim">{`set ${set_psi}\u00a0psi`}</p>}
    </>
  );
}

export function PartView({ part, live }: { part: Part; live: Live }) {
  switch (part.is) {
    case "place":
      return <PlacePart place={part.place} live={live} />;
    case "link":
      return <LinkPart link={part.link} live={live} />;
    case "igniter": {
      const valve = live.valve(part.name);
      return <ValveTag valve={valve} isIgniter symbol={<symbols.IgniterSymbol {...valve} />} />;
    }
    case "ambient":
      return (
        <>
          <symbols.VentSymbol />
          <p className="dim">ATM</p>
        </>
      );
  }
}
