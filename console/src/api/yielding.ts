/** All of a browser's windows share six connections to a server. Reads give theirs up for an abort. */

const reads = new Set<AbortController>();
const otherWindows = new BroadcastChannel("abort");

function cancelReads(): void {
  for (const read of reads) read.abort();
}
otherWindows.onmessage = cancelReads;

/** Ends a request after a time, or at an abort from any window. */
export function yieldingSignal(patienceMs: number): AbortSignal {
  const read = new AbortController();
  reads.add(read);
  setTimeout(() => {
    reads.delete(read);
    read.abort();
  }, patienceMs);
  return read.signal;
}

export function makeWayForAbort(): void {
  cancelReads();
  otherWindows.postMessage(null);
}
