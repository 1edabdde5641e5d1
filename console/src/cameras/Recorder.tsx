import { useEffect, useState } from "react";
import { get } from "../api/http";
import type { Schemas } from "../api/types";
import { request } from "../live/commands";
import { useOperatorRefusal } from "../people/rights";
import { Panel } from "../ui/Panel";

type VideoStatus = Schemas["VideoStatus"];

// A name has the video folder's time zone, which may not be the reader's.
const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function size(bytes: number): string {
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export function Recorder({ video }: { video: VideoStatus | null }) {
  const known = video?.answering ? video : null;
  const refusal = useOperatorRefusal() ?? (known ? null : (video?.summary ?? "no word from the server"));
  const recordRefusal = refusal ?? known?.record_refusal;
  return (
    <Panel title="Recorder">
      <div className="buttons">
        <button
          type="button"
          disabled={!!recordRefusal || known?.recording}
          onClick={() => request("Record", "/api/cameras/record")}
        >
          Record
        </button>
        <button
          type="button"
          disabled={!!refusal || !known?.recording}
          onClick={() => request("Stop recording", "/api/cameras/stop")}
        >
          Stop
        </button>
        <button type="button" disabled={!!refusal} onClick={() => request("Save", "/api/cameras/save")}>
          Save buffer
        </button>
      </div>
      {recordRefusal && <p className="caution">Unavailable: {recordRefusal}.</p>}
      {known?.problem && <p className="danger">Video is not being kept: {known.problem}.</p>}
      {known && (
        <dl>
          <dt>Record</dt>
          <dd>{known.recording_s === null ? "off" : <b>● recording {clock(known.recording_s)}</b>}</dd>
          <dt>Buffer</dt>
          <dd>{clock(Math.max(...known.cameras.map((camera) => camera.buffered_s)))}</dd>
          <dt>Saving</dt>
          <dd>{known.saving.join(", ") || "nothing"}</dd>
          <dt>Free disk</dt>
          <dd>{known.free_bytes === null ? "unknown" : size(known.free_bytes)}</dd>
        </dl>
      )}
      <p className="dim">The buffer is the video just past. A burn or an abort is saved by itself.</p>
    </Panel>
  );
}

/** It reads the list once, so give it a new key when there is a new recording. */
export function Recordings() {
  const [recordings, setRecordings] = useState<Schemas["Recording"][] | string>("Loading");
  useEffect(() => {
    get("/api/cameras/recordings").then(setRecordings, () => setRecordings("The list could not be read"));
  }, []);
  return (
    <Panel title="Recordings">
      {typeof recordings === "string" || !recordings.length ? (
        <p className="empty dim">{recordings.length ? String(recordings) : "None yet"}</p>
      ) : (
        <ul className="list">
          {recordings.map(({ name, utc_ms, cameras, size_bytes }) => (
            <li key={name}>
              <div className="row">
                {name} <span className="dim">{size(size_bytes)}</span>
              </div>
              <div className="dim">{WHEN.format(utc_ms)}</div>
              {cameras.map((camera) => (
                <a
                  key={camera}
                  href={`/api/video/${encodeURIComponent(name)}/${encodeURIComponent(camera)}.mp4`}
                  download={`${name}_${camera}.mp4`}
                >
                  {camera}.mp4
                </a>
              ))}
            </li>
          ))}
        </ul>
      )}
    </Panel>
  );
}
