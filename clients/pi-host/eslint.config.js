import js from "@eslint/js";
import ts from "typescript-eslint";

const globals = { console: "readonly", process: "readonly", URL: "readonly" };

const commonJs = {
  files: ["**/*.cjs"],
  languageOptions: { sourceType: "commonjs", globals: { Buffer: "readonly" } },
  rules: { "@typescript-eslint/no-require-imports": "off" },
};

export default [
  { ignores: ["generated"] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { languageOptions: { globals } },
  commonJs,
];
