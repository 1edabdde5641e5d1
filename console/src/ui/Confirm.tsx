import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { isRepeated, once } from "./clicks";

export const LAPSE_MS = 15_000; // for a confirmation that should not wait for long

const DOUBLE_TAP_MS = 500; // until which nothing may move under the finger

interface Props {
  title: string;
  action: string;
  lapseMs?: number; // after which it closes by itself
  disabled?: boolean;
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A second, deliberate step. It is never modal, so Abort stays one click away. */
export function Confirm({ title, action, lapseMs, disabled, onConfirm, onClose, children }: Props) {
  const close = useEffectEvent(onClose);
  const box = useRef<HTMLFieldSetElement>(null);
  // The box takes the focus and its button does not, so a key that is held or pressed again confirms nothing.
  useLayoutEffect(() => {
    const [opener, self] = [document.activeElement as HTMLElement | null, box.current];
    self?.focus({ preventScroll: true });
    const reveal = setTimeout(
      () => self?.scrollIntoView({ block: "nearest", behavior: "smooth" }),
      DOUBLE_TAP_MS,
    );
    return () => {
      clearTimeout(reveal);
      if (self?.matches(":focus-within")) opener?.focus({ preventScroll: true });
    };
  }, []);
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
    <fieldset ref={box} tabIndex={-1} className="confirm" aria-label={title}>
      <h3>{title}</h3>
      {children}
      <div className="actions">
        <button
          type="button"
          className="filled danger"
          disabled={disabled}
          onClick={once((event) => {
            if (isRepeated(event)) return;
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
