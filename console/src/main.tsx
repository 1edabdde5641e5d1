import "./styles/base.css";
import "./styles/frame.css";
import "./styles/panels.css";
import "./styles/controls.css";
import "./styles/readings.css";
import { createRoot } from "react-dom/client";
import { connect } from "./live/connection";
import { Frame } from "./pages/Frame";

void connect();
createRoot(document.getElementById("root") as HTMLElement).render(<Frame />);
