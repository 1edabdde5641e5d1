import type { Stand } from "../api/types";
import { now } from "../live/connection";
import { useStore } from "../live/store";
import { formatDuration } from "../model/format";
import { HISTORY_MS } from "../model/trace";
import { clockAt, type Pause } from "./holding";

interface Props {
  stand: Stand;
  paused: Pause;
  spanMs: number;
  onChange: (paused: Pause) => void;
}

export function LookBack({ stand, paused, spanMs, onChange }: Props) {
  const { nowMs } = useStore(now);
  const { pausedMs, endMs, cursorMs } = paused;
  const readMs = cursorMs ?? endMs;
  return (
    <div className="look-back">
      <output className="filled caution" aria-label="Paused">
        PAUSED, NOT LIVE: the charts' values are of {clockAt(readMs, stand)}, {formatDuration(nowMs - readMs)}{" "}
        ago
      </output>
      <label>
        Look back
        <input
          type="range"
          min={spanMs - HISTORY_MS}
          max={0}
          step={spanMs / 20}
          value={Math.round(endMs - pausedMs)}
          disabled={spanMs >= HISTORY_MS}
          onChange={({ target }) =>
            onChange({ ...paused, endMs: pausedMs + target.valueAsNumber, cursorMs: null })
          }
        />
      </label>
      <label>
        Cursor
        <input
          type="range"
          min={-spanMs}
          max={0}
          step={spanMs / 400}
          value={Math.round(readMs - endMs)}
          aria-valuetext={clockAt(readMs, stand)}
          onChange={({ target }) => onChange({ ...paused, cursorMs: endMs + target.valueAsNumber })}
        />
      </label>
    </div>
  );
}
