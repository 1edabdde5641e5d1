/** Highlighting and completion for state scripts, and the look of the text editor. */

import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import {
  HighlightStyle,
  indentService,
  indentUnit,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { sensorNames, slug, stateNames, valveNames } from "./config";
import { draft } from "./draft";

const KEYWORDS = ["if", "elif", "else", "while", "and", "or", "not"];
const ARGUMENTS = new Map([
  ["open_valve", valveNames],
  ["close_valve", valveNames],
  ["transition_to", stateNames],
  ["pressure", sensorNames],
]);
const CALLS = [...ARGUMENTS.keys(), "delay", "elapsed"];

const language = StreamLanguage.define({
  token(stream) {
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^\d+\.?\d*/)) return "number";
    if (!stream.match(/^\w+/)) stream.next();
    const word = stream.current();
    if (KEYWORDS.includes(word) || CALLS.includes(word)) return "keyword";
    return /^[A-Z][A-Z0-9_]*$/.test(word) ? "atom" : null;
  },
  languageData: { commentTokens: { line: "#" } },
});

function complete(context: CompletionContext) {
  const before = context.state.sliceDoc(context.state.doc.lineAt(context.pos).from, context.pos);
  const [, call = "", word = ""] = /(?:(\w+)\( *)?(\w*)$/.exec(before) ?? [];
  const names = draft.value && ARGUMENTS.get(call)?.(draft.value);
  if (before.includes("#") || !(names || context.explicit || /^[a-z]/i.test(word))) return null;
  const options = names?.map((name) => ({ label: slug(name), detail: name })) ?? [
    ...CALLS.map((label) => ({ label, apply: `${label}(` })),
    ...KEYWORDS.map((label) => ({ label })),
  ];
  return { from: context.pos - word.length, options, validFor: /^\w*$/ };
}

export const script = [
  language,
  indentUnit.of("    "),
  indentService.of((context, position) => {
    const { text, from } = context.lineAt(position, -1);
    return context.lineIndent(from, -1) + (/^[^#]*: *(#.*)?$/.test(text) ? context.unit : 0);
  }),
  autocompletion({ override: [complete], icons: false, activateOnCompletion: ({ apply }) => Boolean(apply) }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.comment, color: "var(--dim)" },
      { tag: tags.keyword, fontWeight: "600" },
      { tag: tags.atom, color: "#5cc8ff" },
      { tag: tags.number, color: "#5fd068" },
    ]),
  ),
];

const ground = { background: "#000", color: "var(--text)", borderRadius: "0" };

export const look = EditorView.theme(
  {
    "&": { height: "100%" },
    "&.cm-focused": { outline: "1px solid var(--text)" },
    ".cm-scroller": { fontFamily: "inherit", lineHeight: "19px" },
    ".cm-gutters": { ...ground, color: "var(--dim)", borderRight: "var(--rule)" },
    ".cm-tooltip": { ...ground, border: "1px solid var(--dim)" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "inherit" },
    ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--text)", color: "#000" },
    // CodeMirror's own underline is a data: image, which the content security policy forbids.
    ".cm-lintRange": { backgroundImage: "none", textDecoration: "underline wavy var(--caution)" },
    ".cm-lintRange-error": { textDecorationColor: "var(--danger)" },
  },
  { dark: true },
);
