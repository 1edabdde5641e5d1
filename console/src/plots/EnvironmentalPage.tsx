import { useState } from "react";
import { NO_DATA } from "../model/bars";
import { ChartSpan, type SpanS } from "../panels/ChartSpan";
import { ChartStack } from "../panels/ChartStack";
import type { StandProps } from "../panels/props";
import { Readout } from "../panels/Readout";
import { Guard } from "../ui/Guard";
import { Link } from "../ui/navigation";
import { Panel } from "../ui/Panel";
import { airChannels } from "./views";
import "./air.css";

function NoBoard() {
  return (
    <Panel title="Environmental">
      <p className="empty">This profile has no environmental board that is enabled.</p>
      <p className="empty dim">
        For the air's temperature, pressure and humidity, add a board with type = "ENVIRONMENTAL" to
        config.toml, or enable it on the <Link href="/profile">Profile</Link> page.
      </p>
    </Panel>
  );
}

export function EnvironmentalPage({ stand, status }: StandProps) {
  const [spanS, setSpanS] = useState<SpanS>(300);
  const air = airChannels(stand);
  const quantities = [...new Map(air.map(({ quantity, unit }) => [quantity, unit]))];
  return (
    <main className="air">
      {air.length ? (
        <Panel title="Environmental" tools={<ChartSpan spanS={spanS} onChange={setSpanS} />}>
          {quantities.map(([quantity, unit]) => {
            const names = air.filter((channel) => channel.quantity === quantity).map(({ name }) => name);
            return (
              <Guard key={quantity} name={`The ${quantity}`}>
                <section aria-label={quantity}>
                  <div>
                    <h3>{quantity === "pressure" ? "Absolute pressure" : quantity}</h3>
                    {names.map((name) => (
                      <p key={name}>
                        <Readout
                          reading={status?.readings.find((r) => r.name === name) ?? NO_DATA}
                          unit={unit}
                        />{" "}
                        {unit}
                        <span className="dim">{name}</span>
                      </p>
                    ))}
                  </div>
                  <ChartStack
                    stand={stand}
                    plans={[{ unit, isHighRange: false, names }]}
                    spanMs={spanS * 1000}
                  />
                </section>
              </Guard>
            );
          })}
        </Panel>
      ) : (
        <NoBoard />
      )}
    </main>
  );
}
