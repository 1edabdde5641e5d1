import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useStore } from "../../live/store";
import { clipUrl, codecOf, correctionsOf } from "./clips";
import type { Player } from "./player";
import type { Screen } from "./screen";
import type { Track } from "./tracks";

function Caption({ screen }: { screen: Screen }) {
  const [showing, clip] = [useStore(screen.showing), useStore(screen.clip)];
  const [isExplained, setExplained] = useState(false);
  const corrections = clip && correctionsOf(clip);
  const download = clip && (
    <a href={clipUrl(clip)} download={`${clip.recording}_${clip.stream}.mp4`}>
      Download the clip
    </a>
  );
  return (
    <>
      <figcaption data-showing={showing}>
        <b>{screen.track.camera}</b>
        {(showing === "loading" || showing === "out of step") && (
          <span className="tag caution">{showing}</span>
        )}
        {corrections && (
          <button
            type="button"
            className={clip.approximate ? "caution" : ""}
            title={corrections}
            aria-expanded={isExplained}
            onClick={() => setExplained(!isExplained)}
          >
            {clip.approximate ? "Approximate" : "Timing"}
          </button>
        )}
      </figcaption>
      {clip?.foreign && <span className="foreign tag filled caution">not this simulation</span>}
      {showing === "none" && <p className="cover dim">No video at this time</p>}
      {clip && (showing === "unplayable" || showing === "failed") && (
        <p className="cover caution">
          {showing === "failed"
            ? "This clip could not be loaded or decoded. Trying again."
            : `This browser cannot play ${codecOf(clip).name}. Try another browser or player.`}
          {download}
        </p>
      )}
      {isExplained && corrections && (
        <p className="cover explained">
          {corrections}
          {download}
        </p>
      )}
    </>
  );
}

export function Picture({ player, track }: { player: Player; track: Track }) {
  const element = useRef<HTMLVideoElement>(null);
  const [screen, setScreen] = useState<Screen | null>(null);
  const attach = useEffectEvent(() => player.attach(element.current as HTMLVideoElement, track));
  useEffect(() => {
    const attached = attach();
    setScreen(attached);
    return () => player.detach(attached);
  }, [player]);
  useEffect(() => {
    if (screen) screen.track = track;
    player.direct();
  }, [player, screen, track]);
  return (
    <figure aria-label={`Video of ${track.camera}`}>
      {screen && <Caption screen={screen} />}
      <video ref={element} muted playsInline preload="metadata" disablePictureInPicture />
    </figure>
  );
}
