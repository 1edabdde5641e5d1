import type { ComponentType } from "react";
import { usePolled } from "../live/polling";
import { Alarms } from "../panels/Alarms";
import { Boards } from "../panels/Boards";
import { Charts } from "../panels/Charts";
import { Details } from "../panels/Details";
import { Pressures } from "../panels/Pressures";
import type { StandProps } from "../panels/props";
import { Redlines } from "../panels/Redlines";
import { WholeTest } from "../panels/Simulator";
import { States } from "../panels/States";
import { Valves } from "../panels/Valves";
import { Guard } from "../ui/Guard";

export function StandPage({ stand, status }: StandProps) {
  const simulator = usePolled("/api/sim", stand.simulated);
  const guarded = (panels: Record<string, ComponentType<StandProps>>) =>
    Object.entries(panels).map(([name, Content]) => (
      <Guard key={name} name={name}>
        <Content stand={stand} status={status} />
      </Guard>
    ));

  return (
    <main className="stand">
      <div className="column">
        {guarded({ States, Valves })}
        <div className="whole-test">
          <WholeTest simulator={simulator} />
        </div>
      </div>
      <div className="column">
        {guarded({ Pressures, Charts })}
        <Details stand={stand} simulator={simulator} />
      </div>
      <div className="column">{guarded({ Alarms, Redlines, Boards })}</div>
    </main>
  );
}
