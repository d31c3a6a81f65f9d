import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
process.env.RANG_BIN ??= here("../../../target/debug/rang");

let calls = 0;
export const call = (name, args = {}) => [{ type: "toolCall", id: `call${calls++}`, name, arguments: args }];

/** A scratch home and workspace, with a model that plays back `replies`: each a text, or a list of blocks. */
export function scratch(replies) {
  const root = mkdtempSync(join(tmpdir(), "rang-test-"));
  const [cwd, home, script] = ["work", "home", "replies.jsonl"].map((name) => join(root, name));
  mkdirSync(cwd);
  const line = (content) => JSON.stringify({ type: "message", message: { role: "assistant", content } }) + "\n";
  writeFileSync(script, replies.map(line).join(""));
  const options = { cwd, model: `replay:${script}`, env: { HOME: home, PI_CODING_AGENT_DIR: join(home, "agent") } };
  return { root, options, remove: () => rmSync(root, { recursive: true }) };
}
