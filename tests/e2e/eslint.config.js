import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.strict, {
  // The type checker knows the browser's globals, and reports any other name.
  files: ["client/src/web/**"],
  rules: { "no-undef": "off" },
});
