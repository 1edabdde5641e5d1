import type { Stand } from "../api/types";

export function Findings({ stand }: { stand: Stand }) {
  if (!stand.findings.length) return <p className="empty dim">The profile has no findings.</p>;
  return (
    <ul className="list findings">
      {stand.findings.map(({ level, file, line, message, fix }) => (
        <li key={`${file}:${line}:${message}`}>
          <p>
            <b className={level === "warning" ? "tag caution" : "tag danger"}>{level}</b>
            <span className="dim">
              {file}:{line}
            </span>
          </p>
          <p>{message}</p>
          <p className="dim">Fix: {fix}</p>
        </li>
      ))}
    </ul>
  );
}
