import { type ReactNode, useEffect, useEffectEvent } from "react";
import { once } from "./clicks";

interface Props {
  title: string;
  action: string;
  lapseMs?: number; // after which it closes by itself
  disabled?: boolean;
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A second, deliberate step. It is never modal, so Abort stays one click away, and it takes no focus. */
export function Confirm({ title, action, lapseMs, disabled, onConfirm, onClose, children }: Props) {
  const close = useEffectEvent(onClose);
  useEffect(() => {
    const lapse = lapseMs && setTimeout(close, lapseMs);
    const onKey = (event: KeyboardEvent) => event.key === "Escape" && close();
    addEventListener("keydown", onKey);
    return () => {
      clearTimeout(lapse);
      removeEventListener("keydown", onKey);
    };
  }, [lapseMs]);

  return (
    <fieldset className="confirm" aria-label={title}>
      <h3>{title}</h3>
      {children}
      <div className="actions">
        <button
          type="button"
          className="filled danger"
          disabled={disabled}
          onClick={once(() => {
            onConfirm();
            onClose();
          })}
        >
          {action}
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </fieldset>
  );
}
