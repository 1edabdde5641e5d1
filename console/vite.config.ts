import { appendFileSync, readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

const NOTICES = "assets/licenses.md";
const FONT = "@fontsource/ibm-plex-mono";

/** Vite lists only what scripts import, and the Eclipse licence also asks where the source is. */
const furtherNotices: Plugin = {
  name: "further-notices",
  writeBundle({ dir }) {
    const read = (name: string) => readFileSync(`node_modules/${FONT}/${name}`, "utf8");
    const { version, license } = JSON.parse(read("package.json"));
    appendFileSync(
      `${dir}/${NOTICES}`,
      `\n## ${FONT} - ${version} (${license})\n\n${read("LICENSE")}\n## Source of elkjs\n\n` +
        "elkjs is included unchanged, under the EPL-2.0. Its source is available under that licence at\n" +
        "https://github.com/kieler/elkjs and https://github.com/eclipse/elk.\n",
    );
  },
};

export default defineConfig({
  plugins: [furtherNotices],
  build: {
    outDir: "../src/hotfire/web/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the server's content security policy admits no data: URL
    license: { fileName: NOTICES },
    rolldownOptions: {
      input: ["index.html", "viewer.html", "signin.html"],
      // A library's "use client" means nothing without server rendering.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
});
