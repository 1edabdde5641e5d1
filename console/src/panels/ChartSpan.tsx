export const SPANS_S = [10, 30, 60, 300] as const;
export type SpanS = (typeof SPANS_S)[number];

export function ChartSpan({ spanS, onChange }: { spanS: SpanS; onChange: (spanS: SpanS) => void }) {
  return (
    <fieldset className="choices" aria-label="Span">
      {SPANS_S.map((each) => (
        <button key={each} type="button" aria-pressed={each === spanS} onClick={() => onChange(each)}>
          {each > 60 ? `${each / 60} min` : `${each} s`}
        </button>
      ))}
    </fieldset>
  );
}
