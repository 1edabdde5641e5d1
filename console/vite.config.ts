import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/hotfire/web/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the server's content security policy admits no data: URL
    license: { fileName: "assets/licenses.md" },
    rolldownOptions: {
      input: ["index.html", "viewer.html", "signin.html"],
      // A library's "use client" means nothing without server rendering.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
});
