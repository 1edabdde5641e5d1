import { useState } from "react";
import { post } from "../api/http";
import type { Reply } from "../api/types";
import { now } from "../live/connection";
import { useStore } from "../live/store";
import { useOperatorRefusal } from "../people/rights";
import { Confirm } from "../ui/Confirm";
import type { SavedView, View } from "./views";

interface Props {
  view: View;
  saved: SavedView | undefined; // as the server has it now
  revision: number | null; // of the saved view that this one was made from
  reread: () => Promise<void>;
  onDone: (name: string | null) => void;
}

export function Save({ view, saved, revision, reread, onDone }: Props) {
  const [name, setName] = useState(saved?.name ?? "");
  const [trouble, setTrouble] = useState("");
  const [isDeleting, setDeleting] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const { link } = useStore(now);
  const refusal = useOperatorRefusal() ?? (link === "live" ? null : "there is no live link");
  const isBarred = isBusy || !!refusal;
  const isOvertaken = saved && saved.revision !== revision;

  const follow = async (reply: Promise<Reply>, next: string | null) => {
    setBusy(true);
    const { outcome, reason } = await reply;
    await reread();
    setBusy(false);
    setTrouble(outcome === "done" ? "" : `${outcome === "refused" ? "Refused" : "Unknown"}: ${reason}`);
    if (outcome === "done") onDone(next);
  };
  const save = (as: string, replaces: number | null) => {
    const { charts, valves, span_s } = view;
    void follow(post("/api/views/save", { view: { name: as, charts, valves, span_s }, replaces }), as);
  };

  return (
    <form
      className="save"
      onSubmit={(event) => {
        event.preventDefault();
        save(name.trim(), name.trim() === saved?.name ? revision : null);
      }}
    >
      <div className="row">
        <input
          aria-label="Name of the view"
          placeholder="Name of the view"
          maxLength={40}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <button type="submit" disabled={isBarred || !name.trim() || !view.charts.length}>
          Save
        </button>
        {saved && (
          <button type="button" disabled={isBarred} onClick={() => setDeleting(true)}>
            Delete
          </button>
        )}
      </div>
      <p className={refusal ? "caution" : "dim"}>
        {refusal ? `Cannot be saved: ${refusal}.` : "Every console gets a saved view."}
      </p>
      <p className="danger" role="alert">
        {trouble}
      </p>
      {isOvertaken && !isBusy && (
        <p className="caution">
          {saved.saved_by} has saved this view since you began. Save yours under another name, or{" "}
          <button type="button" disabled={isBarred} onClick={() => save(saved.name, saved.revision)}>
            Replace theirs
          </button>
        </p>
      )}
      {saved && isDeleting && (
        <Confirm
          title={`Delete ${saved.name}?`}
          action="Delete view"
          onConfirm={() =>
            follow(post("/api/views/delete", { name: saved.name, revision: saved.revision }), null)
          }
          onClose={() => setDeleting(false)}
        >
          <p>It goes from every console.</p>
        </Confirm>
      )}
    </form>
  );
}
