import { type FormEvent, useState } from "react";
import { decline, NO_LINK, request } from "../live/commands";
import { now } from "../live/connection";
import { useOperatorRefusal } from "../people/rights";

/** Puts a line on the run's timeline. The text stays until the core has taken it. */
export function Note() {
  const [text, setText] = useState("");
  const [isSending, setSending] = useState(false);
  const refusal = useOperatorRefusal();

  async function send(event: FormEvent) {
    event.preventDefault();
    if (isSending || !text.trim()) return;
    if (!now.value.status) return decline("Note", NO_LINK);
    setSending(true);
    if (await request("Note", "/api/note", { text })) setText((typed) => (typed === text ? "" : typed));
    setSending(false);
  }

  return (
    <form className="note-form" onSubmit={send}>
      <input
        aria-label="Note"
        placeholder={refusal ? `No notes: ${refusal}` : "Note for the timeline"}
        maxLength={500}
        disabled={refusal !== null}
        value={text}
        onChange={(e) => setText(e.target.value)}
      />
      <button type="submit" disabled={refusal !== null}>
        Add note
      </button>
    </form>
  );
}
