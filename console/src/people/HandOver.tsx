import { useState } from "react";
import type { Schemas } from "../api/types";
import { command } from "../live/commands";
import { usePolled } from "../live/polling";
import { Confirm, LAPSE_MS } from "../ui/Confirm";
import { once } from "../ui/clicks";
import { release } from "./loss";
import type { Me } from "./session";

export type Crew = Schemas["CrewStatus"];

function Action({ name, act }: { name: string; act: (what: string) => void }) {
  return (
    <button type="button" onClick={once(() => act(name))}>
      {name}
    </button>
  );
}

function Holding({ asking }: { asking: string[] }) {
  return (
    <>
      <p>You hold control. Any operator may still use Abort.</p>
      <Action name="Give up control" act={release} />
      {asking.map((to) => (
        <Action key={to} name={`Hand over to ${to}`} act={(what) => release(what, to)} />
      ))}
    </>
  );
}

function Waiting({ holder, hasAsked }: { holder: string; hasAsked: boolean }) {
  const [confirming, setConfirming] = useState(false);
  const isAway = usePolled("/api/people")?.every(({ name }) => name !== holder);
  return (
    <>
      <p>
        {holder} holds control{isAway && <span className="caution">, and has no console open</span>}. Abort
        needs no control.
      </p>
      <Action
        name={hasAsked ? "Withdraw the request" : "Ask for control"}
        act={(what) => command(what, "/api/control/ask", { on: !hasAsked })}
      />
      <Action name="Take over" act={() => setConfirming(true)} />
      {confirming && (
        <Confirm
          title={`Take control from ${holder}?`}
          action="Take it now"
          lapseMs={LAPSE_MS}
          onConfirm={() => command(`Take over from ${holder}`, "/api/control/take", { over: holder })}
          onClose={() => setConfirming(false)}
        >
          <p>They are told, and the run records it. The stand stays as it is.</p>
        </Confirm>
      )}
    </>
  );
}

/** What someone can do about control. */
export function HandOver({ crew, me: { name, role } }: { crew: Crew | undefined; me: Me }) {
  if (role === "viewer") return <p>A viewer can see everything, but cannot command or abort.</p>;
  if (!crew) return <p className="caution">With no live link, who holds control is unknown.</p>;
  const { holder, asking } = crew;
  if (holder === name) return <Holding asking={asking} />;
  // The key ends a take-over that was meant for another holder.
  if (holder) return <Waiting key={holder} holder={holder} hasAsked={asking.some((each) => each === name)} />;
  return (
    <>
      <p>Nobody holds control. Your first command takes it.</p>
      <Action name="Take control" act={(what) => command(what, "/api/control/take", {})} />
    </>
  );
}
