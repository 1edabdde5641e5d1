/** One file as text. It is saved to the draft as it is typed. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Schemas } from "../api/types";
import { useStore } from "../live/store";
import type { Finding } from "./draft";
import { look, script } from "./language";
import { drop, save, typed, unsaved } from "./typing";

interface Props {
  file: Schemas["DraftFile"];
  findings: Finding[];
  line: number;
  readOnly: boolean;
}

function lineOf({ state: { doc } }: EditorView, number: number) {
  return doc.line(Math.min(Math.max(1, number), doc.lines));
}

export function Text({ file, findings, line, readOnly }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const own = useStore(unsaved).get(file.name);
  const startingText = useEffectEvent(() => own?.text ?? file.text);
  const onTyped = useEffectEvent((text: string) => typed(file.name, file.version, text));

  useEffect(() => {
    // Only in a shadow root does CodeMirror do without a <style>, which the content security policy forbids.
    const root = host.current?.shadowRoot ?? host.current?.attachShadow({ mode: "open" });
    const view = new EditorView({
      parent: root,
      root,
      doc: startingText(),
      extensions: [
        [lineNumbers(), history(), keymap.of([...defaultKeymap, ...historyKeymap]), look],
        file.name.endsWith(".script") ? script : [],
        file.name.endsWith(".md") ? EditorView.lineWrapping : [],
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": file.name }),
        EditorView.updateListener.of(({ transactions, state }) => {
          const isTyped = transactions.some(
            (each) => each.docChanged && !each.annotation(Transaction.remote),
          );
          if (isTyped) onTyped(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [file.name, readOnly]);

  useEffect(() => {
    const view = editor.current;
    if (!view || own) return;
    const insert = view.state.toText(file.text);
    if (!insert.eq(view.state.doc)) {
      const annotations = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations });
    }
    const marks = findings.map(({ level, line, message, fix }) => {
      const { from, to } = lineOf(view, line);
      const severity = level === "warning" ? level : ("error" as const);
      return { from, to, severity, message: `${level}: ${message}\n${fix}` };
    });
    view.dispatch(setDiagnostics(view.state, marks));
  }, [file.text, findings, own]);

  useEffect(() => {
    if (!editor.current) return;
    const anchor = lineOf(editor.current, line).from;
    editor.current.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
  }, [line]);

  return (
    <>
      {own?.refused && (
        <p className="fields danger" role="alert">
          {own.version === file.version ? "Your text is not saved." : "Someone else has changed this file."}
          <button type="button" onClick={() => save(file.name, file.version)}>
            Save mine over it
          </button>
          <button type="button" onClick={() => drop(file.name)}>
            Drop mine
          </button>
        </p>
      )}
      <div className="text" ref={host} />
    </>
  );
}
