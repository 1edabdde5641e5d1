import "./styles/base.css";
import "./styles/frame.css";
import "./styles/strips.css";
import "./styles/columns.css";
import "./styles/panels.css";
import "./styles/states.css";
import "./styles/controls.css";
import "./styles/readings.css";
import { createRoot } from "react-dom/client";
import { connect } from "./live/connection";
import { startSiren } from "./live/siren";
import { Frame, Page } from "./pages/Frame";
import { watchGestures } from "./ui/clicks";

// For broadcast software, where nobody could press Abort and no siren should go on the air.
const isOverlay = location.pathname === "/broadcast" && new URLSearchParams(location.search).has("overlay");

watchGestures();
void connect();
createRoot(document.getElementById("root") as HTMLElement).render(isOverlay ? <Page /> : <Frame />);
if (!isOverlay) startSiren();
