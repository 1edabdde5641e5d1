import { Store } from "../live/store";

export interface Me {
  name: string;
  role: "viewer" | "operator";
}

/** Who is signed in on this browser; null until that is known. */
export const me = new Store<Me | null>({ name: "operator", role: "operator" });
