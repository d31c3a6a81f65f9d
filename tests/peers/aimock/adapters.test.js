// The four adapters against a mock that others wrote. RANG names the binary; the default is the debug build.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { LLMock } from "@copilotkit/aimock";

const RANG = resolve(process.env.RANG ?? fileURLToPath(new URL("../../../target/debug/rang", import.meta.url)));
const APIS = ["anthropic-messages", "openai-completions", "openai-responses", "google-generative-ai"];

/** Runs one prompt against a fresh mock, which `arrange` has given its fixtures. */
async function run(t, api, arrange) {
  const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 3 });
  arrange(mock);
  await mock.start();
  const root = mkdtempSync(join(tmpdir(), "rang-aimock-"));
  const [folder, home] = ["work", "home"].map((name) => mkdtempSync(join(root, name)));
  t.after(() => mock.stop().then(() => rmSync(root, { recursive: true })));
  writeFileSync(join(home, "settings.json"), JSON.stringify({ retry: { baseDelayMs: 1, maxRetries: 1 } }));
  const flags = ["--base-url", mock.url, "--api", api, "--model", "m", "--thinking", "low", "--no-session"];
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: home, PI_CODING_AGENT_DIR: home } };
  const { status, stdout } = await new Promise((done) => {
    const ended = (error, stdout) => done({ status: error?.code ?? 0, stdout });
    execFile(RANG, [...flags, "--max-turns", "3", "--mode", "json", "go"], options, ended).stdin.end();
  });
  const records = stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  const ends = records.filter((record) => record.type === "message_end").map((record) => record.message);
  return { status, folder, replies: ends.filter((message) => message.role === "assistant") };
}

const blocks = (reply, type) => reply.content.filter((block) => block.type === type).map((block) => block[type]);

for (const api of APIS) {
  test(`${api}: thinking and text arrive whole`, async (t) => {
    const answer = { content: "Grüße aus 東京", reasoning: "A greeting will do." };
    const { status, replies } = await run(t, api, (mock) => mock.onMessage("go", answer));
    assert.equal(status, 0);
    assert.deepEqual(blocks(replies[0], "text"), [answer.content]);
    assert.deepEqual(blocks(replies[0], "thinking"), [answer.reasoning]);
  });

  test(`${api}: parallel calls run, and their results go back`, async (t) => {
    const write = (path) => ({ name: "write", arguments: JSON.stringify({ path, content: `{"in":"${path}"}\n` }) });
    const hasBoth = (request) => request.messages.filter((message) => message.role === "tool").length === 2;
    const { status, folder, replies } = await run(t, api, (mock) => {
      mock.on({ predicate: hasBoth }, { content: "Both written." });
      mock.onMessage("go", { toolCalls: [write("a.txt"), write("b.txt")] });
    });
    assert.equal(status, 0);
    assert.deepEqual(replies.map((reply) => reply.stopReason), ["toolUse", "stop"]);
    for (const name of ["a.txt", "b.txt"]) assert.equal(readFileSync(join(folder, name), "utf8"), `{"in":"${name}"}\n`);
  });

  test(`${api}: a server error is retried`, async (t) => {
    const { status, replies } = await run(t, api, (mock) => {
      mock.onMessage("go", { content: "Second try." });
      mock.nextRequestError(503, { message: "Busy" });
    });
    assert.equal(status, 0);
    assert.match(replies[0].errorMessage, /503.*Busy/);
    assert.deepEqual(blocks(replies[1], "text"), ["Second try."]);
  });

  test(`${api}: a stream that is cut off fails the run`, async (t) => {
    const cut = { truncateAfterChunks: 4, latency: 1 };
    const { status, replies } = await run(t, api, (mock) => mock.onMessage("go", { content: "word ".repeat(20) }, cut));
    assert.equal(status, 1);
    assert.deepEqual(replies.map((reply) => reply.stopReason), ["error", "error"]);
  });
}
