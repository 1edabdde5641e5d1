/** One camera's pictures. The next is asked for only when the last is drawn, so none can queue up. */

import { useSyncExternalStore } from "react";

const HEAD_BYTES = 8;
const RETRY_MS = 1000;
const GIVE_UP_MS = 10_000; // a dead link closes no socket

export interface Watcher {
  isLarge: () => boolean;
  /** `filmedMs` is on the clock of `Date.now`, which goes on while a tablet sleeps, and is never too late. */
  show: (picture: ImageBitmap, filmedMs: number) => void;
  closed: (reason: string) => void;
}

/** Returns the function that ends it. */
export function watch(camera: string, watcher: Watcher): () => void {
  let socket: WebSocket;
  let timer: number | undefined;
  let askedMs = 0;

  const end = () => {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const retry = () => {
    end();
    timer = setTimeout(open, RETRY_MS);
  };
  const ask = () => {
    clearTimeout(timer);
    timer = setTimeout(retry, GIVE_UP_MS);
    askedMs = Date.now();
    socket.send(watcher.isLarge() ? "large" : "small");
  };
  const take = async (from: WebSocket, data: ArrayBuffer) => {
    const picture = await createImageBitmap(new Blob([data.slice(HEAD_BYTES)], { type: "image/jpeg" }));
    if (from.readyState === WebSocket.OPEN) {
      watcher.show(picture, askedMs + new DataView(data).getFloat64(0));
      ask();
    }
    picture.close();
  };
  function open() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/cameras/${camera}/pictures`);
    socket.binaryType = "arraybuffer";
    timer = setTimeout(retry, GIVE_UP_MS);
    socket.onopen = ask;
    socket.onmessage = ({ data }) => take(socket, data);
    socket.onclose = ({ reason }) => {
      watcher.closed(reason);
      retry();
    };
  }

  open();
  return end;
}

function onVisibilityChange(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

export function useIsShown(): boolean {
  return useSyncExternalStore(onVisibilityChange, () => !document.hidden);
}
