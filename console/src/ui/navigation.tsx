/** Moves between pages without loading the document again, so that the link and Abort never go away. */

import type { ComponentProps, MouseEvent } from "react";
import { Store } from "../live/store";

export const place = new Store(new URL(location.href));
addEventListener("popstate", () => place.set(new URL(location.href)));

export function go(url: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", url);
  place.set(new URL(location.href));
}

export function Link({ href, ...rest }: ComponentProps<"a"> & { href: string }) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return; // a new tab or window
    event.preventDefault();
    go(href);
  };
  return <a href={href} onClick={follow} {...rest} />;
}

/** With no opener the window can have a process of its own, so that one which hangs leaves the other's Abort. */
export function popOut(url: string): void {
  open(url, "_blank", "popup,noopener,width=1280,height=800");
}
