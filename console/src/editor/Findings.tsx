import { Link } from "../ui/navigation";
import type { Finding } from "./draft";

export const TONES = { error: "danger", lock: "caution", warning: "dim" };

export function fileUrl(file: string, line = 1): string {
  const tab = file.endsWith(".script") ? "Scripts" : "Files";
  return `/profile?${new URLSearchParams({ tab, file, line: String(line) })}`;
}

export function Findings({ findings }: { findings: Finding[] }) {
  if (!findings.length) return null;
  return (
    <ul className="found">
      {findings.map(({ level, file, line, message, fix }) => (
        <li key={`${file} ${line} ${message} ${fix}`}>
          <b className={`tag ${TONES[level]}`}>{level}</b>
          {message} <span className="dim">{fix}</span>{" "}
          <Link href={fileUrl(file, line)}>{`${file}:${line}`}</Link>
        </li>
      ))}
    </ul>
  );
}
