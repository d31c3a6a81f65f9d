// Writes the host as one file of JavaScript, which the binary carries. With --check, fails if that is out of date.
//
// Node could run the TypeScript, but stripping the types makes a start without a cache a quarter slower.
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const TARGET = new URL("generated/main.js", import.meta.url);

const { outputFiles } = buildSync({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["src/main.ts"],
  bundle: true,
  platform: "node",
  format: "esm",
  // The processes that extensions start load this file too.
  external: ["./guard.cjs"],
  banner: { js: "// Generated from ../src by `npm run generate`. Do not edit." },
  write: false,
});
const code = outputFiles[0].text;

if (!process.argv.includes("--check")) {
  writeFileSync(TARGET, code);
} else if (readFileSync(TARGET, "utf8") !== code) {
  console.error("generated/main.js is out of date. Run `npm run generate` in clients/pi-host.");
  process.exit(1);
}
