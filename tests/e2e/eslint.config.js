import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

/** The page's folders. None imports from one before it. */
const LAYERS = ["frame", "views", "pane", "actions", "parts", "core"];

export default defineConfig(
  { ignores: ["client/src/web/vendor"] },
  js.configs.recommended,
  typescript.configs.strict,
  // The type checker knows the browser's globals, and reports any other name.
  { files: ["client/src/web/**"], rules: { "no-undef": "off" } },
  LAYERS.slice(1).map((layer, index) => ({
    files: [`client/src/web/${layer}/**`],
    rules: { "no-restricted-imports": ["error", { patterns: LAYERS.slice(0, index + 1).map((above) => `../${above}/*`) }] },
  })),
);
