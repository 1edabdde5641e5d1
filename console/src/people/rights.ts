import { now } from "../live/connection";
import { useStore } from "../live/store";
import { me, signedOut } from "./session";

/** Why this browser may change nothing, abort included. In doubt it is null, and the server decides. */
export function useOperatorRefusal(): string | null {
  const role = useStore(me)?.role;
  if (useStore(signedOut)) return "you are signed out";
  return role === "viewer" ? "you are signed in as a viewer" : null;
}

/** Why it may not give a command that needs control. Control that is free is taken by the first command. */
export function useControlRefusal(): string | null {
  const holder = useStore(now).status?.crew.holder;
  const name = useStore(me)?.name;
  return useOperatorRefusal() ?? (holder && holder !== name ? `${holder} holds control` : null);
}
