/** A run's profile, file by file. */
import { type ReactNode, useState } from "react";
import { Problem, Search } from "./parts";
import { useAnswer } from "./requests";
import { filteredLines } from "./text";
import type { ProfileFile } from "./types";

/** `navigator.clipboard` is absent on a page that came by plain HTTP from another machine. */
function copy(text: string): boolean {
  const put = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  const done = document.execCommand("copy");
  document.removeEventListener("copy", put);
  return done;
}

interface FilesProps {
  url: string;
  file: string | null;
  onFile?: (name: string) => void;
  children?: ReactNode;
}

export function Files({ url, file, onFile, children }: FilesProps) {
  const { value: files, problem, loading } = useAnswer<ProfileFile[]>(`${url}/files`);
  const [search, setSearch] = useState("");
  const [copied, setCopied] = useState<string | null>(null);
  const shown = files?.find(({ name }) => name === file) ?? files?.[0];
  if (problem) return <Problem>{problem}</Problem>;
  if (!shown)
    return <p className="loading dim">{loading ? "Loading" : "This run has no config snapshot."}</p>;
  const lines = filteredLines(shown.name, shown.text, search);
  return (
    <>
      <div className="tools">
        {onFile && (
          <select aria-label="File" value={shown.name} onChange={({ target }) => onFile(target.value)}>
            {files?.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <Search label="Filter lines" value={search} onChange={setSearch} />
        <button
          type="button"
          title="The whole file"
          onClick={() => setCopied(copy(shown.text) ? "Copied" : "Not copied")}
          onBlur={() => setCopied(null)}
        >
          {copied ?? "Copy"}
        </button>
        <a className="button" href={`${url}/config?${new URLSearchParams({ file: shown.name })}`} download>
          Download
        </a>
        {children}
      </div>
      <section className="source" aria-label={shown.name}>
        {lines.map(({ number, text, isHeading }) => (
          <p key={number} className={isHeading ? "heading" : undefined} data-number={number}>
            {text}
          </p>
        ))}
        {!lines.length && <p className="dim">No line holds that.</p>}
      </section>
    </>
  );
}
