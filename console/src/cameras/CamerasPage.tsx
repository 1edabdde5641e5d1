import { useState } from "react";
import { usePolled } from "../live/polling";
import type { StandProps } from "../panels/props";
import { Guard } from "../ui/Guard";
import { Recorder, Recordings } from "./Recorder";
import { Tile } from "./Tile";
import { useIsShown } from "./watch";
import "./cameras.css";

export function CamerasPage({ stand }: StandProps) {
  const [focus, setFocus] = useState<string | null>(null);
  const isShown = useIsShown();
  if (!stand.has_cameras) {
    return (
      <main className="cameras-none">
        <p>This profile has no cameras. To add one, put this in config.toml:</p>
        <pre>{'[cameras.pad]\nurl = "rtsp://192.168.2.50/stream"'}</pre>
      </main>
    );
  }
  // A hidden page fetches nothing, and keeps no picture that could be taken for new on its return.
  return isShown ? <Wall focus={focus} setFocus={setFocus} /> : <main />;
}

function Wall({ focus, setFocus }: { focus: string | null; setFocus: (name: string | null) => void }) {
  const video = usePolled("/api/cameras");
  const [last, setLast] = useState(video);
  if (video?.answering && video !== last) setLast(video);
  const names = last?.cameras.map((camera) => camera.name) ?? [];
  return (
    <main className="cameras-page">
      <div className="tiles" data-count={names.length} data-focus={focus !== null}>
        {!last && <p className="caution">No picture: {video?.summary ?? "waiting for the server"}.</p>}
        {names.map((name, index) => (
          <Guard key={name} name={`Camera ${name}`}>
            <Tile
              name={name}
              camera={video?.cameras[index]}
              large={name === focus || names.length === 1}
              focused={name === focus}
              onFocus={names.length > 1 ? () => setFocus(name === focus ? null : name) : undefined}
            />
          </Guard>
        ))}
      </div>
      <aside>
        <Guard name="The recorder">
          <Recorder video={video} />
        </Guard>
        <Guard name="The recordings">{last && <Recordings key={last.last_saved} />}</Guard>
      </aside>
    </main>
  );
}
