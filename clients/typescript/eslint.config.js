import js from "@eslint/js";
import ts from "typescript-eslint";

const globals = { AbortController: "readonly", URL: "readonly", console: "readonly", process: "readonly" };

export default [{ ignores: ["dist"] }, js.configs.recommended, ...ts.configs.recommended, { languageOptions: { globals } }];
