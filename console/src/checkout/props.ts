import type { Schemas } from "../api/types";
import type { StandProps } from "../panels/props";

export interface TabProps extends StandProps {
  checkout: Schemas["Checkout"];
}
