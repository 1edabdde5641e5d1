import type { ComponentProps } from "react";
import { decline } from "../live/commands";
import { once } from "./clicks";

interface Props extends Omit<ComponentProps<"button">, "onClick"> {
  what: string;
  refusal: string | null;
  act: (what: string) => unknown;
}

/** While refused it can still be reached and pressed, so that keyboard and touch get the reason too. */
export function CommandButton({ what, refusal, act, children, ...rest }: Props) {
  return (
    <button
      type="button"
      aria-disabled={refusal !== null}
      title={refusal ?? undefined}
      onClick={once(() => (refusal ? decline(what, refusal) : act(what)))}
      {...rest}
    >
      {children ?? what}
    </button>
  );
}
