/** The parts that the forms are made of. */

import { type ReactNode, type SubmitEvent, useState } from "react";
import { Confirm } from "../ui/Confirm";
import { isUnder, numberOf, type Path, valueAt } from "./config";
import { type Edit, send, type View } from "./draft";
import { Findings } from "./Findings";
import { Input, type Kind } from "./Input";

export interface Field extends Kind {
  label: string;
  key: string | number | Path; // in the entry, or a whole path
}

interface Props {
  view: View;
  path: Path;
  title: string;
  naming?: "fixed" | "editable"; // without it, the title is not shown
  removal?: string; // what removing it takes along
  fields: Field[];
  script?: Field[]; // shown on request, or when one of them has a value
}

function Labelled({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="field">
      <span className="label dim">{label}</span>
      {children}
    </div>
  );
}

export function Entry({ view, path, title, naming, removal, fields, script = [] }: Props) {
  const [removing, setRemoving] = useState(false);
  const [expanded, setExpanded] = useState(false);
  const pathOf = ({ key }: Field) => (Array.isArray(key) ? key : [...path, key]);
  const isOpen = expanded || script.some((field) => valueAt(view, pathOf(field)));
  const own = [path, ...fields.map(pathOf)];
  const findings = view.findings.filter((finding) => own.some((each) => isUnder(finding.path, each)));
  const input = (field: Field) => {
    const { label, key: _, ...kind } = field;
    return (
      <Labelled key={label} label={label}>
        <Input
          {...kind}
          name={`${title}: ${label}`}
          value={valueAt(view, pathOf(field))}
          invalid={findings.some((each) => each.level !== "warning" && isUnder(each.path, pathOf(field)))}
          commit={(value) => send({ do: "set", path: pathOf(field), value })}
        />
      </Labelled>
    );
  };
  return (
    <li className="entry" aria-label={title}>
      <div className="fields">
        {naming === "fixed" && <b className="name">{title}</b>}
        {naming === "editable" && (
          <Labelled label="Name">
            <Input
              kind="text"
              size={19}
              name={`${title}: Name`}
              value={title}
              commit={(name) => send({ do: "rename", path, name: String(name ?? "") })}
            />
          </Labelled>
        )}
        {fields.map(input)}
        {script.length > 0 && !isOpen && (
          <button type="button" aria-label={`Script of ${title}`} onClick={() => setExpanded(true)}>
            Script
          </button>
        )}
        {removal && (
          <button
            type="button"
            className="remove"
            aria-label={`Remove ${title}`}
            onClick={() => setRemoving(true)}
          >
            Remove
          </button>
        )}
      </div>
      {isOpen && <div className="fields more">{script.map(input)}</div>}
      {removing && (
        <Confirm
          title={`Remove ${title}`}
          action="Remove"
          onConfirm={() => send({ do: "remove", path })}
          onClose={() => setRemoving(false)}
        >
          <p>{removal}</p>
        </Confirm>
      )}
      <Findings findings={findings} />
    </li>
  );
}

type Answers = Record<string, string | number>;

interface AdderProps {
  what: string;
  fields: (Field & { key: string })[];
  edit: (answers: Answers) => Edit | string; // or why not
}

/** A blank answer is left out. */
export function Adder({ what, fields, edit }: AdderProps) {
  const [isOpen, setOpen] = useState(false);
  const [objection, setObjection] = useState("");
  const submit = async (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const answers: Answers = {};
    for (const { key, kind, options } of fields) {
      const typed = String(form.get(key)).trim();
      const option = options?.find((each) => String(each) === typed);
      if (typed) answers[key] = option ?? (kind === "number" ? numberOf(typed) : typed);
    }
    const wanted = edit(answers);
    setObjection(typeof wanted === "string" ? wanted : "");
    if (typeof wanted !== "string" && (await send(wanted))) setOpen(false);
  };
  return (
    <div className="adder">
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Add {what}
      </button>
      {isOpen && (
        <form className="fields" aria-label={`Add ${what}`} onSubmit={submit}>
          {fields.map(({ key, label, options, words, required, size, absent }) => (
            <Labelled key={key} label={label}>
              {options ? (
                <select name={key} aria-label={label} required>
                  {options.map((option) => (
                    <option key={option} value={option}>
                      {words?.[option] ?? option}
                    </option>
                  ))}
                </select>
              ) : (
                <input
                  name={key}
                  aria-label={label}
                  required={required}
                  size={size ?? 7}
                  placeholder={absent}
                />
              )}
            </Labelled>
          ))}
          <button type="submit" className="filled">
            Add
          </button>
          {objection && <p className="danger">{objection}</p>}
        </form>
      )}
    </div>
  );
}

export function Group({ title, hint, children }: { title: string; hint?: string; children: ReactNode }) {
  return (
    <section className="group" aria-label={title}>
      <h2>{title}</h2>
      {hint && <p className="dim">{hint}</p>}
      {children}
    </section>
  );
}
