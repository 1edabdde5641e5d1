/** The viewer without a stand. */

import "./styles/base.css";
import "./styles/frame.css";
import "./styles/panels.css";
import { createRoot } from "react-dom/client";
import { Guard } from "./ui/Guard";
import { Viewer } from "./viewer/Viewer";

createRoot(document.getElementById("root") as HTMLElement).render(
  <>
    <header className="alone">
      <h1>hotfire</h1>
      <p className="dim">Run viewer, with no stand</p>
    </header>
    <Guard name="The page">
      <Viewer />
    </Guard>
  </>,
);
