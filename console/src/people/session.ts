import { get, SignedOut } from "../api/http";
import type { Schemas } from "../api/types";
import { Store } from "../live/store";

const PAUSE_MS = 1000;

export type Me = Schemas["Session"];

/** Who is signed in on this browser; null until that is known, and once nobody is. */
export const me = new Store<Me | null>(null);
export const signedOut = new Store(false);

/** A role can change at any time, and so can the cookie, from another tab. */
async function follow(): Promise<void> {
  try {
    const session = await get("/api/session");
    if (JSON.stringify(session) !== JSON.stringify(me.value)) me.set(session);
    signedOut.set(false);
  } catch (error) {
    if (error instanceof SignedOut) {
      me.set(null);
      signedOut.set(true);
    }
  }
  setTimeout(follow, PAUSE_MS);
}

void follow();

/** It leads back to this page. */
export function signInAddress(): string {
  return `/signin?${new URLSearchParams({ page: location.pathname + location.search })}`;
}

/** Returns whether the session has ended. */
export async function signOut(): Promise<boolean> {
  const response = await fetch("/api/signout", { method: "POST" }).catch(() => null);
  const hasEnded = !!response && (response.ok || response.status === 401);
  if (hasEnded) location.assign("/signin");
  return hasEnded;
}
