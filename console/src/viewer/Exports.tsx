import { useExport } from "./download";
import { type Layer, queryOf } from "./layers";
import { Problem } from "./parts";
import { runUrl } from "./requests";
import type { Span } from "./view";

interface ExportProps {
  layers: Layer[];
  span: Span;
  arrival: boolean;
  onPicture: () => void;
}

export function Exports({ layers, span, arrival, onPicture }: ExportProps) {
  const [download, problem] = useExport();
  const button = (name: string, title: string, { info }: Layer, query: string | null) => (
    <button
      key={name}
      type="button"
      title={title}
      disabled={query === null}
      onClick={() => download(runUrl(info.entry.id, `/export?${query}`))}
    >
      {name}
    </button>
  );
  const whole = `format=long-csv&clock=${arrival ? "arrival" : "sample"}`;
  return (
    <>
      <fieldset className="exports" aria-label="Export">
        <button type="button" title="A picture of this view" onClick={onPicture}>
          PNG
        </button>
        {["CSV", "Parquet"].flatMap((format) =>
          layers.map((layer) => {
            const query = queryOf(layer, span, arrival);
            const asked = query && `${query}&format=${format.toLowerCase()}`;
            return button(`${format} ${layer.letter}`.trim(), "Every sample of this view", layer, asked);
          }),
        )}
        {button("Long CSV", "Every channel of the whole run", layers[0] as Layer, whole)}
      </fieldset>
      <Problem>{problem}</Problem>
    </>
  );
}
