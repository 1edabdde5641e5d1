import type { Stand, Status } from "../api/types";

export interface StandProps {
  stand: Stand;
  status: Status | null; // null while the link is not live
}
