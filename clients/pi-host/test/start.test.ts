import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Agent, rangOnly } from "./agent.ts";

// With a new version of pi, this shows whether the pattern in `deferred.ts` still matches.
test("pi's HTTP client is not loaded at the start", rangOnly, async (t) => {
  const probe = `pi.registerCommand("probe", { handler: (_, ctx) =>
    say(ctx, Symbol.for("undici.globalDispatcher.1") in globalThis) });`;
  const agent = await Agent.start(t, [probe]);
  await agent.command("/probe");
  assert.deepEqual(agent.said, [false]);
});

test("a validator that was put off still finds a mistake", async (t) => {
  const probe = `const { ModelRuntime } = await import("@earendil-works/pi-coding-agent");
    pi.registerCommand("probe", { async handler(_, ctx) {
      say(ctx, (await ModelRuntime.create({ modelsPath: "wrong.json" })).getError());
    } });`;
  const agent = await Agent.start(t, [probe]);
  agent.put("work/wrong.json", JSON.stringify({ providers: { own: { baseUrl: 7 } } }));
  await agent.command("/probe");
  assert.match(agent.said[0], /Invalid models.json schema:.*baseUrl/s);
});

test("an extension in JavaScript starts without the transpiler", rangOnly, async (t) => {
  const agent = await Agent.start(t, []);
  agent.put("agent/extensions/package.json", JSON.stringify({ type: "module" }));
  agent.put("agent/extensions/plain.js", "export default () => {};");
  await agent.send("reload");
  assert.deepEqual(agent.errors, []);
  assert.deepEqual(readdirSync(join(agent.root, "agent/rang/pi-host/cache/transpiled")), []);
});
