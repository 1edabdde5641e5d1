import { useEffect, useRef, useState } from "react";
import type { Schemas, Stand, Status } from "../api/types";
import { command, NO_LINK } from "../live/commands";
import { usePolled } from "../live/polling";
import { useControlRefusal, useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { Confirm } from "../ui/Confirm";
import { FileInput } from "../ui/FileInput";
import { Panel } from "../ui/Panel";
import { FlashProgress } from "./FlashProgress";
import { handIn, type Image, turnOf } from "./flash";

const CONFIRM_MS = 30_000;

interface Props {
  setups: Schemas["BoardSetup"][];
  stand: Stand;
  status: Status | null;
}

type Board = Schemas["BoardInfo"] & { opens: string[] };

/** Each board alone, and then each type that has several. */
function targetsOf({ setups, stand }: Props): Map<string, Board[]> {
  const boards = stand.boards.flatMap((board) => {
    const setup = setups.find(({ id }) => id === board.id);
    return setup && !setup.is_served ? [{ ...board, opens: setup.flash_opens }] : [];
  });
  const targets = new Map(boards.map((board) => [`${board.id} ${board.key} (${board.type})`, [board]]));
  for (const { type } of boards) {
    const all = boards.filter((board) => board.type === type);
    if (all.length > 1) targets.set(`All ${type} boards (${all.map(({ id }) => id).join(", ")})`, all);
  }
  return targets;
}

/** The server's word on a file, or null until it has given one. */
function useChecked(file: File | null): Image | string | null {
  const [checked, setChecked] = useState<[File, Image | string] | null>(null);
  useEffect(() => {
    const upload = new AbortController();
    if (file)
      void handIn(file, upload.signal).then((word) => upload.signal.aborted || setChecked([file, word]));
    return () => upload.abort();
  }, [file]);
  return checked?.[0] === file ? checked[1] : null;
}

function standRefusal({ stand, status }: Props): string | null {
  if (!status) return NO_LINK;
  if (status.state !== stand.boot_state) return `the stand must be at rest in ${stand.boot_state}`;
  return turnOf(status.flash) ? "an update is under way" : null;
}

function Consequences({ boards, image }: { boards: Board[]; image: Image }) {
  const opens = boards.flatMap((board) => board.opens);
  return (
    <>
      {opens.length > 0 && <b className="danger">These valves WILL OPEN: {opens.join(", ")}.</b>}
      {boards[0]?.type === "ACTUATOR" && <p>The outputs freeze during the upload, and then all drop.</p>}
      {image.cautions.map((caution) => (
        <p key={caution}>{caution}</p>
      ))}
    </>
  );
}

function UpdatePort() {
  const port = usePolled("/api/firmware/port");
  if (!port?.problem) return null;
  return (
    <p className="dim">
      For OTA_FLASH, {port.problem}.{port.port && ` This simulated stand uses port ${port.port}.`}
    </p>
  );
}

export function Firmware(props: Props) {
  const chooser = useRef<HTMLInputElement>(null);
  const [file, setFile] = useState<File | null>(null);
  const [target, setTarget] = useState("");
  const [wantsCycle, setWantsCycle] = useState(false);
  const [asked, setAsked] = useState<string | null>(null);
  const checked = useChecked(file);
  const image = typeof checked === "string" ? null : checked;
  const targets = targetsOf(props);
  const boards = targets.get(target);
  const canCycle = boards?.[0]?.type === "ACTUATOR";
  const viewer = useOperatorRefusal();
  const barred = useControlRefusal() ?? standRefusal(props);
  const refusal = barred ?? (image ? null : "choose an image") ?? (boards ? null : "choose a board");
  // A confirmation holds only for the choice that opened it.
  const choice = `${target} ${image?.digest} ${wantsCycle}`;
  const flash = (boards: Board[], { digest }: Image) =>
    command("Begin the update", "/api/firmware/flash", {
      digest,
      boards: boards.map(({ id }) => id),
      confirmed: boards.flatMap(({ opens }) => opens),
      power_cycle: canCycle && wantsCycle,
    });
  return (
    <Panel title="Firmware">
      <div className="flash-order">
        <CommandButton what="Choose an image" refusal={viewer} act={() => chooser.current?.click()} />
        <FileInput ref={chooser} aria-label="Image file" accept=".bin" onFile={setFile} />
        <select
          aria-label="Boards to flash"
          value={target}
          onChange={(event) => setTarget(event.target.value)}
        >
          <option value="">Choose a board</option>
          {[...targets.keys()].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {canCycle && (
          <label>
            <input type="checkbox" checked={wantsCycle} onChange={() => setWantsCycle(!wantsCycle)} /> Wait
            for a power cycle (two-task firmware)
          </label>
        )}
        <CommandButton what="Flash" refusal={refusal} act={() => setAsked(choice)} />
        {barred && <span className="dim">Not now: {barred}.</span>}
      </div>
      {file && (
        <p role="status" className={typeof checked === "string" ? "danger" : ""}>
          {file.name}
          {checked === null && ": checking"}
          {typeof checked === "string" && ` is refused: ${checked}`}
          {image && `: ${image.size_bytes.toLocaleString("en")} bytes, hash ${image.digest}`}
        </p>
      )}
      {asked === choice && image && boards && (
        <Confirm
          title={`Flash ${target}?`}
          action={boards.some(({ opens }) => opens.length) ? "Open the valves and flash" : "Flash now"}
          lapseMs={CONFIRM_MS}
          disabled={refusal !== null}
          onConfirm={() => flash(boards, image)}
          onClose={() => setAsked(null)}
        >
          <Consequences boards={boards} image={image} />
        </Confirm>
      )}
      {props.status?.flash && <FlashProgress job={props.status.flash} />}
      <UpdatePort />
    </Panel>
  );
}
