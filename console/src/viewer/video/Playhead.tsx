import type { PointerEvent } from "react";
import { useStore } from "../../live/store";
import type { Ruler } from "../Canvas";
import { formatTime } from "../text";
import type { Player } from "./player";

interface Props {
  player: Player;
  ruler: Ruler;
  timeAt: (event: PointerEvent) => number;
}

export function Playhead({ player, ruler: { span, t0 }, timeAt }: Props) {
  const time = useStore(player.time);
  const share = (time - span[0]) / (span[1] - span[0]);
  if (share < -1e-6 || share > 1 + 1e-6) return null;
  return (
    <div
      className="playhead"
      style={{ left: `${share * 100}%` }}
      role="slider"
      tabIndex={0}
      aria-label="Playhead"
      aria-valuenow={time}
      aria-valuemin={player.bounds[0]}
      aria-valuemax={player.bounds[1]}
      aria-valuetext={formatTime(time, t0)}
      onPointerDown={(event) => {
        event.stopPropagation(); // or the plot would take it for a zoom
        if (event.button) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        player.pause();
      }}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && player.seek(timeAt(event))
      }
    />
  );
}
