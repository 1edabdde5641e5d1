import { useEffect, useEffectEvent, useRef, useState } from "react";
import { type CameraStatus, describeAge, judge } from "./signal";
import { watch } from "./watch";

const LOOK_MS = 100;
const TONES = { live: "", stale: "filled caution", "no signal": "filled danger" };

interface Props {
  name: string;
  camera: CameraStatus | undefined;
  large: boolean;
  focused: boolean;
  onFocus?: () => void;
}

export function Tile({ name, camera, large, focused, onFocus }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [filmedMs, setFilmedMs] = useState<number | null>(null);
  const [nowMs, setNowMs] = useState(Date.now);
  const [closeReason, setCloseReason] = useState("");
  const isLarge = useEffectEvent(() => large);

  useEffect(() => {
    const looking = setInterval(() => setNowMs(Date.now()), LOOK_MS);
    const end = watch(name, {
      isLarge,
      closed: setCloseReason,
      show(picture, timeMs) {
        if (!canvas.current) return;
        canvas.current.width = picture.width;
        canvas.current.height = picture.height;
        canvas.current.getContext("2d")?.drawImage(picture, 0, 0);
        setFilmedMs(timeMs);
      },
    });
    return () => {
      clearInterval(looking);
      end();
    };
  }, [name]);

  const ageMs = filmedMs === null ? null : nowMs - filmedMs;
  const { signal, cause } = judge(camera, ageMs, closeReason);
  return (
    <section className="tile" aria-label={`Camera ${name}`} data-signal={signal} data-focused={focused}>
      <header>
        <h3>{name}</h3>
        <output className={`tag ${TONES[signal]}`} aria-label="Signal">
          {signal}
        </output>
        <span className="dim format">{camera?.format}</span>
        {onFocus && (
          <button type="button" aria-pressed={focused} onClick={onFocus}>
            Focus
          </button>
        )}
      </header>
      <div className="picture">
        <canvas ref={canvas} role="img" aria-label={`The picture from ${name}`} onDoubleClick={onFocus} />
        {cause && (
          <p className={signal === "stale" ? "caution" : "danger"}>
            <b className="label">{signal}</b>
            <span>{cause}</span>
            {ageMs !== null && <span>{describeAge(ageMs)}</span>}
          </p>
        )}
      </div>
      {camera?.warning && <p className="caution warning">{camera.warning}</p>}
    </section>
  );
}
