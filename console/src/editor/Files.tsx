/** The scripts, or all the other files, as text. */

import { useMemo, useState } from "react";
import { useStore } from "../live/store";
import { useOperatorRefusal } from "../people/rights";
import { Confirm } from "../ui/Confirm";
import { Link, place } from "../ui/navigation";
import { send, type View } from "./draft";
import { Adder } from "./Entry";
import { Findings, fileUrl } from "./Findings";
import { Text } from "./Text";

export function Files({ view, scripts }: { view: View; scripts: boolean }) {
  const query = useStore(place).searchParams;
  const readOnly = useOperatorRefusal() !== null;
  const [removing, setRemoving] = useState(false);
  const files = view.files.filter(({ name }) => name.endsWith(".script") === scripts);
  const named = (wanted: string | null) => files.find(({ name }) => name === wanted);
  const file = named(query.get("file")) ?? named("config.toml") ?? files[0];
  const findings = useMemo(() => view.findings.filter((each) => each.file === file?.name), [view, file]);
  const create = (typed: string) => {
    const name = scripts ? `scripts/${typed.replace(/\.script$/, "")}.script` : typed;
    if (named(name)) return `There is a ${name} already.`;
    return { do: "write file", file: name, version: "", text: "" } as const;
  };
  return (
    <div className="files">
      <nav aria-label="Files">
        {files.map(({ name }) => (
          <Link key={name} href={fileUrl(name)} aria-current={name === file?.name || undefined}>
            {name}
          </Link>
        ))}
        <Adder
          what={scripts ? "a script" : "a file"}
          fields={[
            {
              key: "name",
              label: "Name",
              kind: "text",
              size: 24,
              required: true,
              absent: scripts ? "" : "checklists/pad.md",
            },
          ]}
          edit={({ name = "" }) => create(String(name))}
        />
      </nav>
      {file && (
        <div className="file" key={file.name}>
          <div className="fields">
            <b>{file.name}</b>
            <button type="button" className="remove" onClick={() => setRemoving(true)}>
              Remove file
            </button>
          </div>
          {removing && (
            <Confirm
              title={`Remove ${file.name}`}
              action="Remove"
              onConfirm={() => send({ do: "write file", file: file.name, version: file.version, text: null })}
              onClose={() => setRemoving(false)}
            >
              <p>It leaves the folder when the draft is applied.</p>
            </Confirm>
          )}
          <Text file={file} findings={findings} line={Number(query.get("line")) || 1} readOnly={readOnly} />
          <Findings findings={findings} />
        </div>
      )}
    </div>
  );
}
