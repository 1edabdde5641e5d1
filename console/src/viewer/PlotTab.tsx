import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Exports } from "./Exports";
import { arrange, boundsOf, isDiscrete, t0Of } from "./layers";
import { useEvents, useLayers, useTraces } from "./loading";
import { Overlays } from "./Overlays";
import { marksOf, Problem } from "./parts";
import { savePicture } from "./picture";
import { Chart, Lane, TimeAxis } from "./Rows";
import { OtherRuns, Picker, Side } from "./Sides";
import { Stack } from "./Stack";
import { Between, EventList } from "./Tables";
import { Toolbar } from "./Toolbar";
import { formatDate, formatLength, formatTime } from "./text";
import { Marks } from "./video/Marks";
import { useVideo } from "./video/useVideo";
import { Skipped, VideoPanel } from "./video/VideoPanel";
import { fitted, type Span, type TabProps } from "./view";

const WHEEL_REST_MS = 120;
const AXIS_PX = { narrow: 68, wide: 96 };
const NARROW_UNITS = ["psi", "kg", "°C", "°", "%", "A"]; // others, such as raw codes, may have ten figures

/** The span under a wheel that still turns. It reaches the URL, and the server, once the wheel rests. */
function useWheel(span: Span, bounds: Span, settle: (span: Span) => void) {
  const [turning, setTurning] = useState<Span | null>(null);
  const rest = useEffectEvent((final: Span) => {
    settle(final);
    setTurning(null);
  });
  useEffect(() => {
    const timer = turning ? setTimeout(rest, WHEEL_REST_MS, turning) : undefined;
    return () => clearTimeout(timer);
  }, [turning]);
  const turn = (change: (span: Span) => Span) => setTurning((last) => fitted(change(last ?? span), bounds));
  return [turning ?? span, turn] as const;
}

function detailOf({ thinned, lost }: { thinned: boolean; lost: string[] }): string {
  if (lost.length) return "Not every sample";
  return thinned ? "Thinned, with every peak" : "Every sample";
}

function damageText(damage: string[], lost: string[]): string | null {
  if (!damage.length) return null;
  const cost = lost.length
    ? `Samples are lost from ${lost.join(", ")}, so exports of them fail; \`hotfire export\` gives the rest.`
    : "This plot lacks no samples.";
  return `${cost} Damage found: ${damage.join("; ")}.`;
}

export function PlotTab(props: TabProps) {
  const { info, view, change } = props;
  const stack = useRef<HTMLDivElement>(null);
  const { layers, failed, isWaiting, unknown } = useLayers(info, view);
  const bounds = useMemo(() => boundsOf(layers), [layers]);
  const span = useMemo(() => fitted(view.span ?? bounds, bounds), [view.span, bounds]);
  const spanOf = (to: Span | null) =>
    to && to[1] - to[0] < bounds[1] - bounds[0] - 1e-6 ? fitted(to, bounds) : null;
  const zoom = (to: Span | null) => change({ span: spanOf(to) }, "pushState");
  const [shown, turn] = useWheel(span, bounds, (to) => change({ span: spanOf(to) }));
  const { video, skipped, problem: videoProblem } = useVideo(props);

  const data = useTraces(layers, span, view.arrival);
  const allEvents = useEvents(layers);
  const channels = layers[0]?.channels ?? [];
  const t0 = t0Of(info, view.firing ?? (view.overlays.length ? 1 : null));
  const axisPx = channels.some((channel) => !isDiscrete(channel) && !NARROW_UNITS.includes(channel.unit))
    ? AXIS_PX.wide
    : AXIS_PX.narrow;
  const ruler = useMemo(() => ({ span: shown, t0, axisPx }), [shown, t0, axisPx]);
  const { lanes, charts } = useMemo(
    () => arrange(layers, data.value?.traces ?? new Map(), shown),
    [layers, data.value, shown],
  );
  const events = useMemo(
    () => (allEvents.value ?? []).filter(({ time_s }) => shown[0] <= time_s && time_s <= shown[1]),
    [allEvents.value, shown],
  );

  const isBusy = data.loading || isWaiting || shown !== span;
  const takePicture = () => {
    const title = layers.map(({ letter, info: { entry } }) => {
      const marks = marksOf(entry).map(([text]) => text.toUpperCase());
      const parts = [
        letter && `${letter}:`,
        entry.id,
        ...marks,
        formatDate(entry.started_utc_ms),
        entry.description,
      ];
      return parts.filter(Boolean).join("  ");
    });
    const losses = data.value?.lost.length
      ? [`DAMAGED: samples are lost from ${data.value.lost.join(", ")}`]
      : [];
    savePicture(stack.current as HTMLElement, [...title, ...losses], `${info.entry.id}.png`);
  };
  const row = { ruler, hardware: view.hardware };

  return (
    <div className="plot-tab">
      <Side name="Other runs" atFirst={false}>
        <OtherRuns {...props} />
      </Side>
      <Side name="Channels" atFirst={innerWidth >= 1200}>
        <Picker {...props} chosen={channels.map(({ name }) => name)} />
      </Side>
      <section className="run-plots" aria-label="Plots" aria-busy={isBusy}>
        <div className="tools">
          <Toolbar {...props} span={span} zoom={zoom} />
          <Exports layers={layers} span={span} arrival={view.arrival} onPicture={takePicture} />
        </div>
        {view.overlays.length > 0 && <Overlays {...props} layers={layers} failed={failed} />}
        <Problem>{data.problem ?? allEvents.problem}</Problem>
        <Problem>{data.value && damageText(data.value.damage, data.value.lost)}</Problem>
        <Problem>{!data.problem && videoProblem && `No video: ${videoProblem}`}</Problem>
        <Skipped files={skipped} />
        {video && <VideoPanel video={video} ruler={ruler} bounds={bounds} scroll={(to) => turn(() => to)} />}
        <p className="in-view">
          <output aria-label="Span">
            {`${formatTime(shown[0], t0)} to ${formatTime(shown[1], t0)}, ${formatLength(shown[1] - shown[0])}`}
          </output>
          <output className={!isBusy && data.value?.thinned ? "caution" : "dim"} aria-label="Detail">
            {isBusy ? "Loading" : data.value && detailOf(data.value)}
          </output>
          {unknown.length > 0 && <span className="caution">Not in this run: {unknown.join(", ")}</span>}
          <span className="hint dim">
            {video && "Click for the playhead. "}Drag or wheel to zoom; double-click for the whole run
          </span>
        </p>
        <div className="scroller">
          <Stack
            ref={stack}
            ruler={ruler}
            cursors={view.cursors}
            onZoom={zoom}
            onWheel={turn}
            onCursors={(cursors) => change({ cursors })}
            player={video?.player ?? null}
          >
            {(hover) => (
              <>
                {video?.tracks.map((track) => (
                  <Marks key={track.camera} video={video} track={track} ruler={ruler} />
                ))}
                {!channels.length && <p className="loading dim">Choose channels to plot.</p>}
                {lanes.map((line) => (
                  <Lane key={line.key} line={line} hover={hover} {...row} />
                ))}
                {[...charts].map(([unit, lines]) => (
                  <Chart key={unit} unit={unit} lines={lines} isZoomed={!!view.span} hover={hover} {...row} />
                ))}
                <TimeAxis
                  events={events}
                  startedUtcMs={info.entry.started_utc_ms}
                  arrival={view.arrival}
                  ruler={ruler}
                  hover={hover}
                />
              </>
            )}
          </Stack>
        </div>
        {view.cursors && (
          <Between
            layers={layers}
            lines={[...charts.values()].flat()}
            view={view}
            cursors={view.cursors}
            t0={t0}
          />
        )}
        <EventList events={events} t0={t0} zoom={zoom} />
      </section>
    </div>
  );
}
