// Generated from ../src by `npm run generate`. Do not edit.

// src/conversions.ts
function same(value) {
  return value ?? void 0;
}
function toPiMessage(message) {
  return same(message.role === "custom" ? withPlainText(message) : message);
}
function toPiEntry(entry) {
  return same(entry.type === "custom_message" ? withPlainText(entry) : entry);
}
function toPiModel(model) {
  return same(model);
}
function toCustomMessage(given) {
  const { customType, content, display, details } = given;
  return same({
    role: "custom",
    customType,
    content: content ?? [],
    display: !!display,
    details,
    timestamp: Date.now()
  });
}
function withPlainText(custom) {
  const { content } = custom;
  if (typeof content === "string" || content.length !== 1 || content[0]?.type !== "text") return custom;
  return { ...custom, content: content[0].text };
}

// src/boundaries.ts
function serveBoundaries(host) {
  const { hooks } = host;
  let turnIndex = -1;
  hooks.onAwaited("agent_start", ["agent_start", "turn_start", "turn_end"], async () => {
    turnIndex = -1;
    await host.runner.emit({ type: "agent_start" });
  });
  hooks.onAwaited("turn_start", ["turn_start", "turn_end"], async () => {
    turnIndex += 1;
    await host.runner.emit({ type: "turn_start", turnIndex, timestamp: Date.now() });
  });
  hooks.onAwaited("turn_end", ["turn_end"], (event) => cross(host, endOfTurn(host, event, turnIndex)));
  hooks.on("before_settle", ["agent_before_settle"], ({ outcome }) => {
    const isError = outcome === "failed" || outcome === "limit";
    return cross(host, { type: "agent_before_settle", outcome: isError ? "error" : outcome });
  });
}
function endOfTurn(host, event, turnIndex) {
  const session = host.instance.session.manager;
  const message = toPiMessage(event.message);
  const resultIds = /* @__PURE__ */ new Map();
  let entry = session.getLeafEntry();
  while (entry && !(entry.type === "message" && entry.message.role === "assistant")) {
    if (entry.type === "message" && entry.message.role === "toolResult")
      resultIds.set(entry.message.toolCallId, entry.id);
    entry = entry.parentId ? session.getEntry(entry.parentId) : void 0;
  }
  const toolResults = event.toolResults.map(toPiMessage).filter((result) => result.role === "toolResult");
  const stopReason = message.role === "assistant" ? message.stopReason : "stop";
  return {
    type: "turn_end",
    turnIndex,
    message,
    toolResults,
    messageEntryId: entry?.id ?? "",
    toolResultEntryIds: toolResults.flatMap((result) => resultIds.get(result.toolCallId) ?? []),
    outcome: stopReason === "aborted" || stopReason === "error" ? stopReason : "completed"
  };
}
async function cross(host, boundary) {
  const result = await host.runner.emitBoundary(boundary, (drafts) => preview(host, drafts));
  if (result.entries.length > 0) host.instance.session.append(result.entries.map(toRangDraft));
  return { askAgain: result.continue };
}
function toRangDraft(draft) {
  switch (draft.type) {
    case "custom_message":
      return { type: "message", message: toCustomMessage(draft) };
    case "context_edit":
      return { type: "context_edit", targetId: draft.targetId, content: same(draft.replacement?.content) };
    default:
      return draft;
  }
}
function preview(host, drafts) {
  let built;
  const projection = () => built ??= withDrafts(host, drafts).buildSessionProjection();
  return {
    get contextEntries() {
      return projection().entries;
    },
    get contextMessages() {
      return projection().messages;
    },
    get llmMessages() {
      return host.pi.convertToLlm(projection().messages);
    },
    pendingMessages: [],
    get canContinue() {
      const last = this.llmMessages.at(-1);
      return last !== void 0 && last.role !== "assistant" || host.state().pendingMessageCount > 0;
    }
  };
}
function withDrafts(host, drafts) {
  const session = host.instance.session.manager;
  const scratch = host.pi.SessionManager.inMemory(session.getCwd(), void 0, session.getBranch());
  for (const draft of drafts) {
    if (draft.type === "custom_message") {
      scratch.appendCustomMessageEntry(draft.customType, draft.content, draft.display, draft.details);
    } else if (draft.type === "context_edit") {
      scratch.appendContextEdit(draft.targetId, draft.replacement);
    } else if (draft.type === "compaction") {
      scratch.appendCompaction(draft.summary, draft.firstKeptEntryId, 0, draft.details);
    } else {
      scratch.appendCustomEntry(draft.customType, draft.data);
    }
  }
  return scratch;
}

// src/builtin-calls.ts
import { randomUUID } from "node:crypto";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join as join2 } from "node:path";
import { createInterface } from "node:readline";
import guard from "./guard.cjs";

// src/link.ts
import { readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
var INPUT = 3;
var OUTPUT = 4;
var NEWLINE = 10;
var CommandError = class extends Error {
  code;
  constructor(message, code) {
    super(message);
    this.code = code;
  }
};
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
var Link = class {
  /** Grows with each command that may change what a query returns. */
  changeCount = 0;
  #socket;
  #buffer = Buffer.alloc(1 << 16);
  /** The start of a line whose end has not come yet. */
  #pieces = [];
  #received = [];
  #waiting = /* @__PURE__ */ new Map();
  #listeners = /* @__PURE__ */ new Map();
  #openRequests = /* @__PURE__ */ new Map();
  #lastId = 0;
  #unansweredPosts = 0;
  #preparations = /* @__PURE__ */ new Set();
  constructor() {
    const onread = { buffer: this.#buffer, callback: (length) => this.#onRead(length) };
    this.#socket = new Socket({ fd: INPUT, readable: true, writable: false, onread });
    this.#socket.on("end", () => process.exit(0));
    this.#socket.resume();
    this.on("request_cancelled", ({ id }) => this.#openRequests.get(id)?.abort());
  }
  on(type, listener) {
    this.#listeners.set(type, [...this.#listeners.get(type) ?? [], listener]);
  }
  async request(type, fields) {
    const id = this.#send(type, fields);
    const response = await new Promise((resolve) => this.#waiting.set(id, resolve));
    return dataOf(response);
  }
  /** Blocks the thread until the response is there, since most of pi's API is synchronous. */
  requestSync(type, fields) {
    const id = this.#send(type, fields);
    const handle = this.#socket._handle;
    handle.setBlocking(true);
    try {
      return dataOf(this.#readUntilResponse(id));
    } finally {
      handle.setBlocking(false);
      if (this.#received.length > 0) setImmediate(() => this.#dispatch());
    }
  }
  /** Sends a command without waiting. If rang refuses it, that is reported as an error in `during`. */
  post(type, fields, during = type) {
    const id = this.#send(type, fields);
    this.#unansweredPosts += 1;
    this.#waiting.set(id, (response) => {
      this.#unansweredPosts -= 1;
      if (!response.success && type !== "report_error") this.reportError(during, response.error);
    });
  }
  /** Notes work that is about to post a command, so that no answer overtakes it. */
  holdAnswersFor(preparation) {
    this.#preparations.add(preparation);
    void preparation.finally(() => this.#preparations.delete(preparation));
  }
  reportError(event, error, extensionPath) {
    this.post("report_error", { event, error: messageOf(error), extensionPath });
  }
  /** Answers one of rang's requests with what `work` gives. The signal says that rang no longer waits. */
  async answer(type, id, work, onFailure) {
    const controller = new AbortController();
    this.#openRequests.set(id, controller);
    try {
      const fields = await work(controller.signal);
      await this.#waitForPosts();
      this.write(type, id, fields);
    } catch (error) {
      this.write(type, id, onFailure(messageOf(error)));
    } finally {
      this.#openRequests.delete(id);
    }
  }
  write(type, id, fields) {
    const line = Buffer.from(`${JSON.stringify({ type, id, ...fields })}
`);
    for (let written = 0; written < line.length; ) {
      written += writeSync(OUTPUT, line, written);
    }
  }
  /** rang acts on an answer at once, so it must have seen what the handler has posted. */
  async #waitForPosts() {
    await Promise.all(this.#preparations);
    if (this.#unansweredPosts > 0) await this.request("get_state", {});
  }
  #send(type, fields) {
    if (!type.startsWith("get_")) this.changeCount += 1;
    this.#lastId += 1;
    this.write(type, this.#lastId, fields);
    return this.#lastId;
  }
  #readUntilResponse(id) {
    for (; ; ) {
      const place = this.#received.findIndex((record) => record.type === "response" && record.id === id);
      if (place >= 0) return this.#received.splice(place, 1)[0];
      const length = readSync(INPUT, this.#buffer);
      if (length === 0) process.exit(0);
      this.#parse(length);
    }
  }
  #onRead(length) {
    this.#parse(length);
    this.#dispatch();
    return true;
  }
  #parse(length) {
    let rest = this.#buffer.subarray(0, length);
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      const line = Buffer.concat([...this.#pieces, rest.subarray(0, end)]);
      this.#pieces = [];
      this.#received.push(JSON.parse(line.toString()));
      rest = rest.subarray(end + 1);
    }
    if (rest.length > 0) this.#pieces.push(Buffer.from(rest));
  }
  #dispatch() {
    for (let record = this.#received.shift(); record; record = this.#received.shift()) {
      if (record.type === "response") {
        this.#waiting.get(record.id)?.(record);
        this.#waiting.delete(record.id);
        continue;
      }
      for (const listener of this.#listeners.get(record.type) ?? []) {
        listener(record);
      }
    }
  }
};
function dataOf(response) {
  if (!response.success) throw new CommandError(response.error, response.code);
  return "data" in response ? response.data : void 0;
}

// src/models.ts
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
var STAND_IN_KEY = "none";
var NO_CREDENTIALS = {
  read: async () => void 0,
  list: async () => [],
  modify: async () => void 0,
  delete: async () => {
  }
};
function providersOfRang(launch) {
  if (launch.isConfined) return [];
  const providers = readLogins(join(launch.agentDir, "rang/auth/logins.json"));
  const ofFlags = JSON.parse(process.env.RANG_PI_PROVIDER ?? "null");
  delete process.env.RANG_PI_PROVIDER;
  if (ofFlags?.config) {
    const models = ofFlags.config.models?.map((model) => ({ ...modelDefaults(model.id), ...model }));
    ofFlags.config = same({ ...ofFlags.config, apiKey: STAND_IN_KEY, models });
  }
  return ofFlags ? [...providers, ofFlags] : providers;
}
function readLogins(path) {
  try {
    const logins = JSON.parse(readFileSync(path, "utf8"));
    const withKey = Object.entries(logins).filter(([, { key }]) => key !== void 0);
    return withKey.map(([name, { key }]) => ({ name, apiKey: key?.replace(/\$([$!])/g, "$1") }));
  } catch {
    return [];
  }
}
function createModelRuntime(host) {
  return host.launch.isConfined ? withoutKeys(host) : withKeys(host);
}
function withKeys({ pi, launch }) {
  const authPath = join(launch.agentDir, "auth.json");
  return pi.ModelRuntime.create({
    authPath,
    // pi would create the file.
    credentials: existsSync(authPath) ? void 0 : NO_CREDENTIALS,
    modelsPath: join(launch.agentDir, "models.json")
  });
}
function modelDefaults(id) {
  return { name: id, input: ["text"], cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };
}
async function withoutKeys({ pi, link }) {
  const runtime = await pi.ModelRuntime.create({ credentials: NO_CREDENTIALS, modelsPath: null });
  const { models } = await link.request("get_available_models", {});
  for (const [name, ofProvider] of Map.groupBy(models, (model) => model.provider)) {
    const withAddress = ofProvider.map((model) => ({ ...model, baseUrl: model.baseUrl || "none" }));
    runtime.registerProvider(name, same({ apiKey: STAND_IN_KEY, models: withAddress }));
  }
  runtime.getAuth = () => Promise.reject(new Error("A project's extension gets no provider's key"));
  return runtime;
}

// src/builtin-calls.ts
function guardPiTools(launch, link) {
  const call = connect(link);
  const { piPackage, writable, approved, watched: watched2, transpiledDir } = launch;
  const settings = { piPackage, writable, approved, watched: watched2, transpiledDir, providers: providersOfRang(launch) };
  guard.install(settings, call);
  guard.watchImports(settings);
  const bridge = { ...settings, address: socketAddress(), token: randomUUID(), piCommand: launch.piCommand };
  const server = createServer((socket) => serveChild(socket, bridge.token, call));
  server.on("error", () => {
  });
  server.listen(bridge.address).unref();
  process.on("exit", () => server.close());
  process.env.RANG_PI_BRIDGE = JSON.stringify(bridge);
  const preload = JSON.stringify(join2(import.meta.dirname, "preload.cjs"));
  process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require ${preload}`.trim();
  process.env.PATH = launch.piCommand + delimiter + process.env.PATH;
  process.argv.splice(1, Infinity, join2(launch.piCommand, "pi.mjs"));
}
function socketAddress() {
  const name = `rang-pi-${randomUUID().slice(0, 13)}`;
  return process.platform === "linux" ? `\0${name}` : join2(tmpdir(), name);
}
function connect(link) {
  const sessionFolder = process.cwd();
  const listeners = /* @__PURE__ */ new Map();
  link.on("call_update", ({ toolCallId, partialResult }) => listeners.get(toolCallId)?.(same(partialResult)));
  return async ({ toolName, args, cwd, env }, signal, onUpdate) => {
    signal?.throwIfAborted();
    const toolCallId = randomUUID();
    const abort = () => link.post("abort_call", { toolCallId });
    signal?.addEventListener("abort", abort);
    listeners.set(toolCallId, onUpdate);
    const located = toolName === "bash" || cwd === sessionFolder ? args : withPathIn(cwd, args);
    try {
      return same(await link.request("call_tool", { toolCallId, toolName, args: located, builtin: true, cwd, env }));
    } finally {
      signal?.removeEventListener("abort", abort);
      listeners.delete(toolCallId);
    }
  };
}
function withPathIn(folder, args) {
  const path = String(args.path ?? ".").replace(/^@/, "");
  const isRelative = !isAbsolute(path) && path !== "~" && !path.startsWith("~/");
  return isRelative ? { ...args, path: join2(folder, path) } : args;
}
function serveChild(socket, token, call) {
  const controller = new AbortController();
  const send = (answer) => socket.write(`${JSON.stringify(answer)}
`);
  socket.on("close", () => controller.abort());
  const lines = createInterface({ input: socket });
  lines.on("error", () => socket.destroy());
  lines.once("line", async (line) => {
    try {
      const request = JSON.parse(line);
      if (request.token !== token) throw new Error("The token is wrong");
      send({ output: await call(request.call, controller.signal, (update) => send({ update })) });
    } catch (error) {
      send({ error: messageOf(error) });
    }
    socket.end();
  });
}

// src/hooks.ts
import { AsyncLocalStorage } from "node:async_hooks";
var HOOKS_OF_TASKS = ["tool_call", "tool_result", "request", "provider_payload", "provider_headers"];
var taskFolder = new AsyncLocalStorage();
function inFolder(folder, work) {
  return folder ? taskFolder.run(folder, work) : work();
}
var Hooks = class {
  #link;
  #hasHandlers;
  #hooks = /* @__PURE__ */ new Map();
  #awaitedEvents = /* @__PURE__ */ new Map();
  #subscriptions = [];
  /** What rang has been told last, by hook. */
  #registered = /* @__PURE__ */ new Map();
  #subscribed = "";
  /** The handlers of streamed events that are still to finish. */
  #streamed = Promise.resolve();
  constructor(link, hasHandlers) {
    this.#link = link;
    this.#hasHandlers = hasHandlers;
    link.on("hook_request", (request) => {
      const work = (signal) => inFolder(request.cwd, () => this.#handle(request, signal));
      void link.answer("hook_response", request.id, work, (error) => ({ error }));
    });
  }
  on(hook, need, handler, options) {
    this.#hooks.set(hook, { need, handler, options });
  }
  /** For an event at which rang waits. */
  onAwaited(type, need, handler) {
    this.#awaitedEvents.set(type, { need, handler });
  }
  /** For an event at which rang does not wait. */
  subscribe(type, need, listener) {
    this.#subscriptions.push({ type, need });
    if (listener) this.#link.on(type, listener);
  }
  /** Runs `work` after the earlier work of this kind, and before any later hook. */
  inOrder(work) {
    this.#streamed = this.#streamed.then(work);
  }
  /** Tells rang of what has changed since the last call. */
  sync() {
    for (const [hook, entry] of this.#hooks) {
      this.#register(hook, this.#isNeeded(entry.need) ? { ...entry.options } : void 0);
    }
    const awaited = [...this.#awaitedEvents].filter(([, entry]) => this.#isNeeded(entry.need));
    this.#register("event", awaited.length > 0 ? { events: awaited.map(([type]) => type) } : void 0);
    const events = this.#subscriptions.filter(({ need }) => this.#isNeeded(need)).map(({ type }) => type);
    if (events.join() !== this.#subscribed) this.#link.post("subscribe", { events });
    this.#subscribed = events.join();
  }
  #isNeeded(need) {
    return Array.isArray(need) ? need.some(this.#hasHandlers) : need();
  }
  /** Without options, the hook is taken back. */
  #register(hook, options) {
    const wanted = JSON.stringify(options) ?? "";
    if (wanted === (this.#registered.get(hook) ?? "")) return;
    this.#registered.set(hook, wanted);
    if (options) {
      this.#link.post("register_hook", { hook, timeoutMs: 0, ...options });
    } else {
      this.#link.post("unregister", { hooks: [hook] });
    }
  }
  async #handle(request, signal) {
    if (request.taskId && !HOOKS_OF_TASKS.includes(request.hook)) return {};
    await this.#streamed;
    if (request.hook === "event") {
      const entry = this.#awaitedEvents.get(String(request.event.type));
      return await entry?.handler(request.event, signal) ?? {};
    }
    return await this.#hooks.get(request.hook)?.handler(request, signal) ?? {};
  }
};

// src/calls.ts
var prepared = /* @__PURE__ */ new Set();
var nestedCalls = /* @__PURE__ */ new Map();
var nestedCallCount = 0;
function serveCalls(host) {
  const { hooks, link } = host;
  const guardsCalls = () => host.runner.hasHandlers("tool_call") || host.lostModules.length > 0;
  hooks.on("tool_call", guardsCalls, (call) => beforeCall(host, call));
  hooks.on("tool_result", ["tool_result"], (result) => afterCall(host, result), { keepsProgress: true });
  link.on("hook_request", (request) => noteIfApart(host, request));
  link.on("tool_request", (request) => {
    noteIfApart(host, request);
    const work = (signal) => inFolder(request.cwd, () => execute(host, request, signal));
    void link.answer("tool_response", request.id, work, (content) => ({ content, isError: true, details: {} }));
  });
  link.on(
    "call_update",
    ({ toolCallId, partialResult }) => nestedCalls.get(toolCallId)?.onUpdate?.(same(partialResult))
  );
  link.on("agent_settled", () => prepared.clear());
}
function noteIfApart(host, request) {
  const isNested = "toolCallId" in request && nestedCalls.has(request.toolCallId);
  if (isNested || request.taskId) host.run.outlive(request.id);
}
function prepare(host, tool, id, given) {
  const fitted = tool.prepareArguments ? tool.prepareArguments(given) : given;
  return host.instance.ai.validateToolArguments(tool, {
    type: "toolCall",
    id,
    name: tool.name,
    arguments: same(fitted)
  });
}
function parentOf(toolCallId) {
  const nested = nestedCalls.get(toolCallId);
  return nested ? { parentToolCallId: nested.parentToolCallId } : {};
}
async function beforeCall(host, { toolCallId, toolName, args }) {
  const [lost] = host.lostModules;
  if (lost) return { block: `${lost.path} may be a guard, and did not load for this session: ${lost.error}` };
  const tool = host.runner.getToolDefinition(toolName);
  try {
    const input = tool ? prepare(host, tool, toolCallId, args) : args;
    const verdict = await host.runner.emitToolCall({
      type: "tool_call",
      toolCallId,
      toolName,
      input,
      ...parentOf(toolCallId)
    });
    if (verdict?.block)
      return { content: verdict.reason || "An extension has blocked the call", terminate: verdict.terminate };
    if (tool) prepared.add(toolCallId);
    return { args: input };
  } catch (error) {
    return { content: messageOf(error) };
  }
}
async function afterCall(host, result) {
  const { toolCallId, toolName, args, isError, content, details } = result;
  const before = JSON.stringify({ content, details });
  const change = await host.runner.emitToolResult({
    type: "tool_result",
    toolCallId,
    toolName,
    input: args,
    content: same(content),
    details: same(details),
    structuredContent: same(result.structuredContent),
    usage: same(result.usage),
    isError,
    ...parentOf(toolCallId)
  });
  if (change) return { ...change, content: same(change.content) };
  return JSON.stringify({ content, details }) === before ? {} : { content: same(content), details };
}
async function execute(host, request, signal) {
  const { link, runner } = host;
  const { id, toolCallId, toolName } = request;
  const tool = runner.getToolDefinition(toolName);
  if (!tool) throw new Error(`No extension has the tool ${toolName} any more`);
  const args = prepared.delete(toolCallId) ? request.args : prepare(host, tool, toolCallId, request.args);
  const onUpdate = (partial) => link.write("tool_update", id, { content: same(partial?.content ?? []), details: partial?.details });
  const result = await tool.execute(toolCallId, args, signal, onUpdate, runner.createToolContext(toolCallId, signal));
  const { content, details, structuredContent, usage, isError, terminate } = result;
  return { content: same(content ?? []), details, structuredContent, usage, isError, terminate };
}
async function callTool(host, parentToolCallId, toolName, args, options) {
  const { link, runner } = host;
  nestedCallCount += 1;
  const toolCallId = `${parentToolCallId}/${nestedCallCount}`;
  const call = { toolCallId, toolName, parentToolCallId };
  nestedCalls.set(toolCallId, { parentToolCallId, ...options });
  await runner.emit({ type: "tool_execution_start", ...call, args });
  const abort = () => link.post("abort_call", { toolCallId });
  options.signal?.addEventListener("abort", abort);
  let result;
  try {
    options.signal?.throwIfAborted();
    if (!host.tools.callable().some((tool) => tool.name === toolName)) throw new Error(`Tool ${toolName} not found`);
    result = same(
      await link.request("call_tool", { toolCallId, toolName, args: same(args), cwd: taskFolder.getStore() })
    );
  } catch (error) {
    result = { content: [{ type: "text", text: messageOf(error) }], details: {}, isError: true };
  }
  options.signal?.removeEventListener("abort", abort);
  nestedCalls.delete(toolCallId);
  const isError = result.isError === true;
  await runner.emit({ type: "tool_execution_end", ...call, result, isError });
  return {
    toolCall: { type: "toolCall", id: toolCallId, name: toolName, arguments: same(args) },
    result: same(result),
    isError
  };
}

// src/messages.ts
function toSendMessage(...[message, options]) {
  const staysQuiet = options?.triggerTurn === false && options.deliverAs !== "nextTurn";
  return {
    customType: message.customType,
    text: same(message.content ?? []),
    display: !!message.display,
    details: message.details,
    deliverAs: staysQuiet ? void 0 : options?.deliverAs ?? "steer",
    triggerTurn: options?.triggerTurn
  };
}
function toPrompt(...[content, options]) {
  const texts = [];
  const images = [];
  for (const block of typeof content === "string" ? [{ type: "text", text: content }] : content) {
    if (block.type === "text") {
      texts.push(block.text);
    } else {
      images.push(block);
    }
  }
  return {
    message: texts.join("\n"),
    images: images.length > 0 ? images : void 0,
    streamingBehavior: options?.deliverAs,
    literal: options?.expandPromptTemplates !== true
  };
}
async function offerAsInput(host, prompt) {
  const commandName = /^\/(\S+)/.exec(prompt.message)?.[1];
  if (!prompt.literal && commandName && host.runner.getCommand(commandName)) return prompt;
  const queue = host.state().isStreaming ? prompt.streamingBehavior : void 0;
  const result = await host.runner.emitInput(prompt.message, same(prompt.images), "extension", queue ?? void 0);
  if (result.action === "handled") return void 0;
  return result.action === "transform" ? { ...prompt, message: result.text, images: result.images } : prompt;
}
function postUserMessage(host, ...message) {
  const post = (prompt) => prompt && host.link.post("prompt", prompt, "send_user_message");
  if (host.runner.hasHandlers("input")) {
    host.link.holdAnswersFor(offerAsInput(host, toPrompt(...message)).then(post));
  } else {
    post(toPrompt(...message));
  }
}

// src/system-prompt.ts
import { dirname } from "node:path";
function serveSystemPrompt(host) {
  host.hooks.on("before_run", ["before_agent_start"], (request) => beforeRun(host, request));
}
function systemPromptOptions(host) {
  const prompt = host.link.requestSync("get_system_prompt", {});
  const { cwd, model } = host.state();
  const toolSnippets = {};
  const toolGuidelines = {};
  for (const { definition } of host.runner.getAllRegisteredTools()) {
    if (definition.promptSnippet) toolSnippets[definition.name] = definition.promptSnippet;
    if (definition.promptGuidelines) toolGuidelines[definition.name] = definition.promptGuidelines;
  }
  const skills = prompt.skills.map(({ name, description, hidden, sourceInfo }) => ({
    name,
    description,
    filePath: sourceInfo.path,
    baseDir: dirname(sourceInfo.path),
    sourceInfo: same(sourceInfo),
    disableModelInvocation: hidden
  }));
  return {
    cwd,
    model: model ? { id: model.id, name: model.name, provider: model.provider } : void 0,
    customPrompt: prompt.preamble || " ",
    appendSystemPrompt: prompt.appended.map((file) => file.content).join("\n\n"),
    contextFiles: prompt.instructions,
    skills,
    selectedTools: host.tools.activeNames(),
    toolSnippets,
    toolGuidelines
  };
}
async function beforeRun(host, request) {
  const trigger = triggerOf(toPiMessage(request.prompt), request.text);
  const before = systemPromptOptions(host);
  const { messages, systemPromptOptions: after } = await host.runner.emitBeforeAgentStart(trigger, before);
  if (after.selectedTools.join() !== before.selectedTools?.join()) host.tools.setActive(after.selectedTools);
  const unchanged = await render(host, trigger, before);
  const text = await render(host, trigger, after) + newGuidelines(before, after);
  const answer = { messages: messages.map(toCustomMessage) };
  if (text.startsWith(unchanged)) {
    answer.appendSystemPrompt = text.slice(unchanged.length).trim() || void 0;
  } else {
    answer.systemPrompt = text;
  }
  return answer;
}
function triggerOf(prompt, text) {
  if (prompt.role === "custom") return { messageType: "custom", message: prompt };
  const blocks = prompt.role === "user" && Array.isArray(prompt.content) ? prompt.content : [];
  const images = blocks.filter((block) => block.type === "image");
  return { messageType: "user", prompt: text, images: images.length > 0 ? images : void 0 };
}
async function render(host, trigger, options) {
  let read = () => "";
  const handler = async (event) => void (read = () => event.systemPrompt);
  const reader = same({ handlers: /* @__PURE__ */ new Map([["before_agent_start", [handler]]]) });
  const { pi, runner, instance } = host;
  const runtime = pi.createExtensionRuntime();
  const renderer = new pi.ExtensionRunner(
    [reader],
    runtime,
    options.cwd,
    instance.session.manager,
    runner.getModelRegistry()
  );
  await renderer.emitBeforeAgentStart(trigger, options);
  return read();
}
function newGuidelines(before, after) {
  const known = Object.values(before.toolGuidelines ?? {}).flat();
  const ofTools = (after.selectedTools ?? []).flatMap((name) => after.toolGuidelines?.[name] ?? []);
  const added = new Set([...ofTools, ...after.promptGuidelines ?? []].filter((line) => !known.includes(line)));
  return added.size > 0 ? `

${[...added].map((line) => `- ${line.trim()}`).join("\n")}` : "";
}

// src/actions.ts
function extensionActions(host) {
  const { link, tools } = host;
  return {
    sendMessage: (message, options) => link.post("send_message", toSendMessage(message, options)),
    sendUserMessage: (content, options) => postUserMessage(host, content, options),
    appendEntry: (customType, data) => link.requestSync("append_entry", { customType, data }),
    appendUsage: (record) => host.instance.session.append([{ type: "usage", ...record }]),
    setSessionName: (name) => link.requestSync("set_session_name", { name }),
    getSessionName: () => host.state().sessionName ?? void 0,
    setLabel: (entryId, label) => link.requestSync("set_label", { entryId, label }),
    getActiveTools: () => tools.activeNames(),
    getAllTools: () => tools.describeAll(),
    setActiveTools: (names) => tools.setActive(names),
    refreshTools: () => tools.sync(),
    getSettings: () => readSettings(host).getSettings(),
    getCommands: () => same(link.requestSync("get_commands", {}).commands),
    getThinkingLevel: () => host.state().thinkingLevel,
    setThinkingLevel: (level) => link.requestSync("set_thinking_level", { level }),
    async setModel(model) {
      try {
        await link.request("set_model", { provider: model.provider, modelId: model.id });
        return true;
      } catch (error) {
        if (error instanceof CommandError && error.code === "no_model") return false;
        throw error;
      }
    }
  };
}
function contextActions(host) {
  const { link, state } = host;
  return {
    getModel: () => toPiModel(state().model),
    getScopedModels: () => same(host.instance.setup.scopedModels),
    isIdle: () => !state().isStreaming && !state().isCompacting,
    isProjectTrusted: () => host.instance.setup.trusted,
    getSignal: () => host.run.isAborted || state().isStreaming ? host.run.signal : void 0,
    abort() {
      if (state().isStreaming) host.run.abort();
      host.commands.answerRunning();
      link.post("abort", {});
    },
    hasPendingMessages: () => state().pendingMessageCount > 0,
    shutdown: () => link.post("shutdown", {}),
    getContextUsage: () => link.requestSync("get_session_stats", {}).contextUsage ?? void 0,
    compact(options) {
      const compacted = link.request("compact", { customInstructions: options?.customInstructions });
      compacted.then(
        (result) => options?.onComplete?.(result),
        (error) => options?.onError?.(error)
      );
    },
    getSystemPrompt: () => link.requestSync("get_system_prompt", {}).text,
    getSystemPromptOptions: () => systemPromptOptions(host),
    executeTool: (callerId, name, args, options) => callTool(host, callerId, name, args, options),
    getCallableTools: () => host.tools.callable()
  };
}
function readSettings(host) {
  const options = { projectTrusted: host.instance.setup.trusted };
  return host.pi.SettingsManager.create(host.state().cwd, host.launch.agentDir, options);
}

// src/compaction.ts
function serveCompaction(host) {
  const { hooks } = host;
  let fromExtension = false;
  hooks.on("summary", ["session_before_compact"], async (request, signal) => {
    const result = await host.runner.emit({
      type: "session_before_compact",
      preparation: preparationOf(host, request),
      branchEntries: host.instance.session.manager.getBranch(),
      customInstructions: request.customInstructions ?? void 0,
      reason: request.reason,
      willRetry: request.reason === "overflow",
      signal
    });
    fromExtension = result?.compaction !== void 0;
    const { summary, firstKeptEntryId, details, usage } = result?.compaction ?? {};
    return { cancel: result?.cancel, summary, firstKeptEntryId, details, usage };
  });
  hooks.onAwaited("compaction_end", ["session_compact", "session_compact_failed"], async (event) => {
    const { reason, willRetry, aborted } = event;
    const common = { reason, willRetry, fromExtension };
    fromExtension = false;
    const compactionEntry = host.pi.getLatestCompactionEntry(host.instance.session.manager.getBranch());
    if (event.result && compactionEntry) {
      await host.runner.emit({ type: "session_compact", compactionEntry, ...common });
    } else {
      const errorMessage = event.errorMessage ?? void 0;
      await host.runner.emit({ type: "session_compact_failed", aborted, errorMessage, ...common });
    }
  });
}
function preparationOf(host, request) {
  const messages = request.items.map((item) => toPiMessage(item.message));
  const previous = messages.find((message) => message.role === "compactionSummary");
  return {
    firstKeptEntryId: request.firstKeptEntryId ?? "",
    messagesToSummarize: messages.filter((message) => message !== previous),
    turnPrefixMessages: [],
    isSplitTurn: false,
    tokensBefore: host.link.requestSync("get_session_stats", {}).contextUsage?.tokens ?? 0,
    previousSummary: previous?.summary,
    fileOps: filesTouchedBy(messages),
    settings: readSettings(host).getCompactionSettings()
  };
}
function filesTouchedBy(messages) {
  const files = { read: /* @__PURE__ */ new Set(), written: /* @__PURE__ */ new Set(), edited: /* @__PURE__ */ new Set() };
  const byTool = /* @__PURE__ */ new Map([
    ["read", files.read],
    ["write", files.written],
    ["edit", files.edited]
  ]);
  for (const message of messages) {
    if (message.role !== "assistant") continue;
    for (const block of message.content) {
      if (block.type === "toolCall" && typeof block.arguments.path === "string") {
        byTool.get(block.name)?.add(block.arguments.path);
      }
    }
  }
  return files;
}

// src/main.ts
import guard3 from "./guard.cjs";

// src/host.ts
import { dirname as dirname3 } from "node:path";

// src/ui.ts
import { AsyncLocalStorage as AsyncLocalStorage2 } from "node:async_hooks";
var DISMISSED = { cancelled: true };
var editor = new AsyncLocalStorage2();
function createUi(link, idle) {
  const show = (request) => link.post("ui_request", { request }, `ui.${request.method}`);
  async function ask(request, signal) {
    if (signal?.aborted) return DISMISSED;
    const answer = await new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => resolve(DISMISSED), { once: true });
      link.request("ui_request", { request }).then(resolve, reject);
    });
    return answer.cancelled ? DISMISSED : answer;
  }
  async function askForText(request, signal) {
    return (await ask(request, signal)).value ?? void 0;
  }
  function setEditorText(text) {
    const known = editor.getStore();
    if (known) known.text = text;
    show({ method: "set_editor_text", text });
  }
  return {
    ...idle,
    select: (title, options, how) => askForText({ method: "select", title, options, timeout: limit(how) }, how?.signal),
    input: (title, placeholder, how) => askForText({ method: "input", title, placeholder, timeout: limit(how) }, how?.signal),
    editor: (title, prefill) => askForText({ method: "editor", title, prefill }),
    async confirm(title, message, how) {
      const answer = await ask({ method: "confirm", title, message, timeout: limit(how) }, how?.signal);
      return answer.confirmed === true;
    },
    notify(message, type) {
      const notifyType = type === "warning" || type === "error" ? type : "info";
      show({ method: "notify", message: String(message), notifyType });
    },
    setStatus: (statusKey, statusText) => show({ method: "setStatus", statusKey, statusText }),
    setWidget(widgetKey, content, options) {
      if (typeof content === "function") return;
      show({ method: "setWidget", widgetKey, widgetLines: content, widgetPlacement: options?.placement });
    },
    setTitle: (title) => show({ method: "setTitle", title }),
    getEditorText,
    setEditorText,
    pasteToEditor: (text) => setEditorText(getEditorText() + text)
  };
}
function getEditorText() {
  return editor.getStore()?.text ?? "";
}
function limit(options) {
  return options?.timeout ? Math.ceil(options.timeout) : void 0;
}

// src/commands.ts
var Commands = class {
  #host;
  #registered = [];
  /** The ids of the requests whose handlers are running. */
  #running = /* @__PURE__ */ new Set();
  constructor(host) {
    this.#host = host;
    host.link.on("command_request", (request) => {
      const work = () => this.#run(request);
      void host.link.answer("command_response", request.id, work, (error) => ({ error }));
    });
  }
  sync() {
    const { link, runner } = this.#host;
    const commands = runner.getRegisteredCommands();
    const shortcuts = this.#shortcuts();
    const names = [...commands.map((command) => command.invocationName), ...shortcuts.keys()];
    const gone = this.#registered.filter((name) => !names.includes(name));
    if (gone.length > 0) link.post("unregister", { commands: gone });
    for (const { invocationName, description, sourceInfo } of commands) {
      link.post("register_command", { name: invocationName, description, sourceInfo, timeoutMs: 0 });
    }
    for (const [name, { shortcut, description }] of shortcuts) {
      link.post("register_command", { name, description, shortcut, timeoutMs: 0 });
    }
    this.#registered = names;
  }
  /** For an abort or a restart, after which rang would take a command that has asked for it to have failed. */
  answerRunning() {
    for (const id of this.#running) {
      this.#host.link.write("command_response", id, {});
    }
  }
  /** By the name of their command. Only the client knows its own keys, so it settles the conflicts with those. */
  #shortcuts() {
    const { runner } = this.#host;
    const shortcuts = /* @__PURE__ */ new Map();
    if (!runner.hasUI()) return shortcuts;
    for (const [key, shortcut] of runner.getShortcuts({})) {
      shortcuts.set(`shortcut:${key.replaceAll(/\s/g, "")}`, shortcut);
    }
    return shortcuts;
  }
  #handler(name) {
    const { runner } = this.#host;
    const command = runner.getCommand(name);
    if (command) return (args) => command.handler(args, runner.createCommandContext());
    const shortcut = this.#shortcuts().get(name);
    if (shortcut) return (text) => editor.run({ text }, () => shortcut.handler(runner.createContext()));
    throw new Error("no extension has this command any more");
  }
  /** As in pi, a handler that throws gives an `extension_error`, and the prompt still counts as handled. */
  async #run({ id, name, args }) {
    const handler = this.#handler(name);
    this.#running.add(id);
    try {
      await handler(args);
    } catch (error) {
      this.#host.link.reportError("command", error, `command:${name}`);
    }
    this.#running.delete(id);
    return {};
  }
};

// src/library.ts
import { existsSync as existsSync2, readdirSync, realpathSync } from "node:fs";
import { join as join3 } from "node:path";
import { pathToFileURL } from "node:url";

// src/deferred.ts
import { registerHooks } from "node:module";
var DEFER = "rang.defer";
var COSTLY_VALUE = /=(__toESM\(require_undici\(\),1\)|Compile\((?:KeybindingValue|ModelsConfig|ThemeJson)Schema\))/g;
async function importDeferring(entry) {
  Object.defineProperty(globalThis, Symbol.for(DEFER), { value: defer });
  const folder = new URL(".", entry).href;
  const hooks = registerHooks({
    load: (url, context, next) => url.startsWith(folder) ? withDeferrals(next(url, context)) : next(url, context)
  });
  try {
    return await import(entry.href);
  } finally {
    hooks.deregister();
  }
}
function withDeferrals(loaded) {
  if (loaded.format !== "module" || !Buffer.isBuffer(loaded.source)) return loaded;
  const source = loaded.source.toString().replace(COSTLY_VALUE, `=globalThis[Symbol.for("${DEFER}")](()=>$1)`);
  return { ...loaded, source };
}
function defer(create) {
  let value;
  const get = (_, name) => {
    value ??= create();
    const member = Reflect.get(value, name);
    return typeof member === "function" ? member.bind(value) : member;
  };
  return new Proxy({}, { get });
}

// src/library.ts
var HANDOVER = join3(import.meta.dirname, "handover.ts");
async function importPi(folder) {
  const bundle = join3(folder, "dist/bundle/index.js");
  const entry = existsSync2(bundle) ? bundle : join3(folder, "dist/index.js");
  const pi = await importDeferring(pathToFileURL(realpathSync(entry)));
  pi.initTheme();
  return pi;
}
async function importBundledAi(folder) {
  const chunks = join3(folder, "dist/bundle/chunks");
  const names = existsSync2(chunks) ? readdirSync(chunks) : [];
  const name = names.find((name2) => name2.startsWith("virtual-modules-") && name2.endsWith(".js"));
  if (!name) return void 0;
  const { VIRTUAL_MODULES } = await import(pathToFileURL(join3(chunks, name)).href);
  return VIRTUAL_MODULES?.["@earendil-works/pi-ai"];
}
async function loadExtensions(pi, launch, cwd) {
  const paths = launch.modules.map((module) => module.path);
  const eventBus = pi.createEventBus();
  let ai = await importBundledAi(launch.piPackage);
  if (!ai) {
    paths.unshift(HANDOVER);
    const stopListening = eventBus.on("rang:handover", (module) => {
      ai = module;
      stopListening();
    });
  }
  const loader = new pi.DefaultResourceLoader({
    cwd,
    agentDir: launch.agentDir,
    eventBus,
    settingsManager: pi.SettingsManager.inMemory({}, { projectTrusted: false }),
    additionalExtensionPaths: paths,
    noExtensions: true,
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
    noContextFiles: true
  });
  await loader.reload();
  const loaded = loader.getExtensions();
  if (!ai) throw new Error(`pi's loader does not work: ${loaded.errors[0]?.error}`);
  const extensions = loaded.extensions.filter((extension) => extension.resolvedPath !== HANDOVER);
  return { ...loaded, extensions, ai };
}

// src/mcp-servers.ts
var sent = "{}";
function followMcpServers(host, { mcpServers: registry }) {
  const { runner, link } = host;
  function send() {
    if (runner.getCommand("mcp") && runner.hasHandlers("mcp_servers_change")) return;
    const servers = Object.fromEntries(registry.list().map(({ name, config }) => [name, config]));
    const text = JSON.stringify(servers);
    if (text !== sent) {
      link.post("set_mcp_servers", { mcpServers: same(servers), expandValues: true }, "register_mcp_server");
    }
    sent = text;
  }
  registry.setChangeListener(() => {
    send();
    void runner.emit({ type: "mcp_servers_change", servers: registry.list() });
  });
  send();
}

// src/providers.ts
var APIS_OF_RANG = ["anthropic-messages", "openai-completions", "openai-responses", "google-generative-ai"];
var REFRESH_TIMEOUT_MS = 15e3;
var USUAL_LIMITS = { contextWindow: 128e3, maxTokens: 16384 };
var Providers = class {
  #link;
  #runtime;
  /** The providers that the current instance of the extensions has touched. */
  #names = /* @__PURE__ */ new Set();
  /** What rang has been told of each. */
  #registered = /* @__PURE__ */ new Map();
  constructor(link) {
    this.#link = link;
  }
  get runtime() {
    if (!this.#runtime) throw new Error("The extensions are not loaded yet");
    return this.#runtime;
  }
  /** Extensions register through `pi` and through `ctx.modelRegistry`, and both ways end in these methods. */
  watch(runtime) {
    this.#runtime = runtime;
    this.#names = /* @__PURE__ */ new Set();
    const syncAfter = (method, nameIn) => {
      return (...args) => {
        method.apply(runtime, args);
        this.#names.add(nameIn(...args));
        this.#sync(runtime);
      };
    };
    runtime.registerProvider = syncAfter(runtime.registerProvider, (name) => name);
    runtime.registerNativeProvider = syncAfter(runtime.registerNativeProvider, (provider) => provider.id);
    runtime.unregisterProvider = syncAfter(runtime.unregisterProvider, (name) => name);
    runtime.registerVirtualModel = syncAfter(runtime.registerVirtualModel, (model) => model.provider);
    runtime.unregisterVirtualModel = syncAfter(runtime.unregisterVirtualModel, (name) => name);
    const refresh = runtime.refresh.bind(runtime);
    runtime.refresh = (options) => refresh(options).finally(() => this.#sync(runtime));
  }
  /** Resolves once rang knows the models that need no network, and has forgotten those of the last instance. */
  async settle() {
    const { runtime } = this;
    const providers = [...this.#names];
    if (providers.length > 0) {
      await runtime.refresh({ allowNetwork: false });
      void runtime.refresh({ providers, signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
    }
    for (const name of this.#registered.keys()) {
      if (!this.#names.has(name)) this.#tell(name, void 0);
    }
  }
  #sync(runtime) {
    if (runtime !== this.#runtime) return;
    for (const name of this.#names) {
      this.#tell(name, describe(runtime, name));
    }
  }
  #tell(name, registration) {
    const text = JSON.stringify(registration);
    if (text === this.#registered.get(name)) return;
    if (registration) {
      this.#registered.set(name, text);
      this.#link.post("register_provider", registration);
    } else {
      this.#registered.delete(name);
      this.#link.post("unregister_provider", { name });
    }
  }
};
function describe(runtime, name) {
  const config = runtime.getRegisteredProviderConfig(name);
  const models = runtime.getModels(name);
  const hasVirtualModel = models.some((model) => isVirtual(runtime, model));
  if (models.length === 0 || !(config || hasVirtualModel || runtime.getRegisteredNativeProvider(name)))
    return void 0;
  const hasOwnCode = !config || config.streamSimple || config.oauth || config.refreshModels;
  const needsStoredKey = config?.models && !config.apiKey;
  if (!hasOwnCode && !needsStoredKey && models.every((model) => APIS_OF_RANG.includes(model.api))) {
    return { name, config };
  }
  const source = runtime.getProviderAuthStatus(name).source;
  const apiKey = source === "stored" || source === "runtime" ? void 0 : config?.apiKey;
  if (!apiKey && !runtime.hasConfiguredAuth(name)) return void 0;
  return { name, streams: true, config: { apiKey, models: models.map(withLimits) } };
}
function isVirtual(runtime, model) {
  return runtime.getModel(model.provider, model.id) !== void 0 && !runtime.getPhysicalModel(model.provider, model.id);
}
function withLimits(model) {
  return {
    ...model,
    contextWindow: model.contextWindow || USUAL_LIMITS.contextWindow,
    maxTokens: model.maxTokens || USUAL_LIMITS.maxTokens
  };
}

// src/session-actions.ts
function commandActions(host) {
  const { link } = host;
  async function afterSwitch(cancelled, withSession) {
    if (!cancelled && withSession) await continueInNewSession(host, withSession);
    return { cancelled };
  }
  return {
    waitForIdle: () => link.request("wait_for_idle", {}),
    async newSession(options) {
      host.setUpNextSession = options?.setup;
      try {
        const { cancelled } = await link.request("new_session", { parentSession: options?.parentSession });
        return await afterSwitch(cancelled, options?.withSession);
      } finally {
        host.setUpNextSession = void 0;
      }
    },
    async fork(entryId, options) {
      const { cancelled } = await link.request("fork", { entryId, inclusive: options?.position === "at" });
      return afterSwitch(cancelled, options?.withSession);
    },
    async switchSession(sessionPath, options) {
      const { cancelled } = await link.request("switch_session", { sessionPath });
      return afterSwitch(cancelled, options?.withSession);
    },
    async navigateTree(entryId, options) {
      const { summarize, customInstructions, label } = options ?? {};
      const { cancelled } = await link.request("navigate_tree", { entryId, summarize, customInstructions, label });
      return { cancelled: cancelled === true };
    },
    // rang ends this process before it answers, unless the reload fails.
    reload: async () => void await link.request("reload", {})
  };
}
async function continueInNewSession(host, withSession) {
  const { link } = host;
  if (host.hasEnded) {
    const problem = "rang does not call withSession for a session in another folder, where the extensions restart";
    return link.reportError("switch_session", problem);
  }
  const context = Object.assign(host.runner.createCommandContext(), {
    async sendMessage(...message) {
      await link.request("send_message", toSendMessage(...message));
      if (message[1]?.triggerTurn) await link.request("wait_for_idle", {});
    },
    async sendUserMessage(...message) {
      const prompt = await offerAsInput(host, toPrompt(...message));
      const accepted = prompt && await link.request("prompt", prompt);
      if (accepted?.disposition === "started") await link.request("wait_for_idle", {});
    }
  });
  await withSession(context);
}

// src/session-mirror.ts
import { dirname as dirname2 } from "node:path";

// src/state.ts
function perTick(link, query) {
  let known;
  return () => {
    if (known?.changeCount !== link.changeCount) {
      known = { value: query(), changeCount: link.changeCount };
      queueMicrotask(() => known = void 0);
    }
    return known.value;
  };
}
var RunSignal = class {
  #controller;
  #outlivedRequests = /* @__PURE__ */ new Set();
  constructor(link) {
    link.on("request_cancelled", ({ id }) => {
      if (!this.#outlivedRequests.has(id)) this.#controller?.abort();
    });
    link.on("agent_settled", ({ aborted }) => {
      if (aborted) this.#controller?.abort();
      this.#controller = void 0;
      this.#outlivedRequests.clear();
    });
  }
  get signal() {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }
  get isAborted() {
    return this.#controller?.signal.aborted === true;
  }
  abort() {
    this.#controller ??= new AbortController();
    this.#controller.abort();
  }
  /** The run goes on if this request is cancelled. */
  outlive(requestId) {
    this.#outlivedRequests.add(requestId);
  }
};

// src/session-mirror.ts
var SessionMirror = class {
  /** What extensions are given. */
  manager;
  #host;
  #entries;
  #copy;
  #isFrozen = false;
  constructor(host, header) {
    this.#host = host;
    this.#entries = [same(header)];
    this.#copy = this.#build();
    const current = perTick(host.link, () => this.#fetch());
    const own = this.#ownMethods(header);
    this.manager = new Proxy(this.#copy, {
      get(_, name) {
        if (Object.hasOwn(own, name)) return Reflect.get(own, name);
        const member = Reflect.get(host.pi.SessionManager.prototype, name);
        if (typeof member !== "function") return Reflect.get(current(), name);
        return name === "constructor" ? member : (...args) => member.apply(current(), args);
      }
    });
  }
  /** The session has gone on in another file. Whoever kept the manager still reads this one. */
  freeze() {
    this.#isFrozen = true;
  }
  /** Returns the id of the new leaf. */
  append(entries, moveTo) {
    if (this.#isFrozen) throw new Error("This sessionManager is of a session that has ended");
    return this.#host.link.requestSync("append_entries", { entries, moveTo }).leafId ?? "";
  }
  #fetch() {
    if (this.#isFrozen) return this.#copy;
    const since = this.#entries.length > 1 ? this.#entries.at(-1)?.id : void 0;
    const { entries, leafId } = this.#host.link.requestSync("get_entries", { since });
    if (entries.length > 0) {
      this.#entries = this.#entries.concat(entries.map(toPiEntry));
      this.#copy = this.#build();
    }
    if (leafId) {
      this.#copy.branch(leafId);
    } else {
      this.#copy.resetLeaf();
    }
    return this.#copy;
  }
  #build() {
    return this.#host.pi.SessionManager.inMemory(this.#host.state().cwd, void 0, [...this.#entries]);
  }
  /** The methods that concern the file, which a manager in memory does not have, and those that write. */
  #ownMethods(header) {
    const { link } = this.#host;
    const file = this.#host.state().sessionFile ?? void 0;
    const append = (draft) => this.append([draft]);
    const leafId = () => this.manager.getLeafId() ?? "";
    return {
      getSessionId: () => header.id,
      getSessionFile: () => file,
      getSessionDir: () => file ? dirname2(file) : "",
      isPersisted: () => file !== void 0,
      appendMessage: (message) => append({ type: "message", message: same(message) }),
      appendCustomEntry: (customType, data) => append({ type: "custom", customType, data }),
      appendCustomMessageEntry: (customType, content, display, details) => append({ type: "message", message: toCustomMessage({ customType, content, display, details }) }),
      appendContextEdit: (targetId, replacement) => append({ type: "context_edit", targetId, content: same(replacement?.content) }),
      appendCompaction: (summary, firstKeptEntryId, _tokensBefore, details, _fromHook, usage) => append({ type: "compaction", summary, firstKeptEntryId, details, usage }),
      appendUsage: (kind, provider, model, usage) => same(this.manager.getEntry(append({ type: "usage", kind, provider, model, usage }))),
      appendLabelChange: (entryId, label) => link.requestSync("set_label", { entryId, label }).leafId ?? "",
      appendSessionInfo(name) {
        link.requestSync("set_session_name", { name });
        return leafId();
      },
      branch: (leafId2) => void this.append([], { leafId: leafId2 }),
      resetLeaf: () => void this.append([], {}),
      branchWithSummary: (leafId2, summary, details, _fromHook, usage) => this.append([{ type: "branch_summary", summary, details, usage }], { leafId: leafId2 }),
      appendModelChange: unsupported("appendModelChange", "pi.setModel"),
      appendThinkingLevelChange: unsupported("appendThinkingLevelChange", "pi.setThinkingLevel"),
      newSession: unsupported("newSession", "ctx.newSession"),
      setSessionFile: unsupported("setSessionFile", "ctx.switchSession"),
      createBranchedSession: unsupported("createBranchedSession", "ctx.fork")
    };
  }
};
function unsupported(method, alternative) {
  return () => {
    throw new Error(`rang does not support ctx.sessionManager.${method}. Use ${alternative}.`);
  };
}

// src/tools.ts
var Tools = class {
  #host;
  #ofRang;
  /** What rang has been told of each tool. */
  #registered = /* @__PURE__ */ new Map();
  /** What the `prepareLoadout` of the active tools has asked for. */
  #descriptions = {};
  /** These count as active, and the model is not told of them. */
  #undeclared = [];
  constructor(host) {
    this.#host = host;
    this.#ofRang = perTick(host.link, () => host.link.requestSync("get_tools", {}).tools);
  }
  /** For a new instance of the extensions. */
  reset() {
    this.#descriptions = {};
    this.#undeclared = [];
    this.sync();
  }
  sync() {
    this.#register();
    if (this.#definitions().some((tool) => tool.prepareLoadout)) this.setActive(this.activeNames());
  }
  activeNames() {
    const declared = this.#ofRang().filter((tool) => tool.active);
    return [...declared.map((tool) => tool.name), ...this.#undeclared];
  }
  setActive(wanted) {
    const names = this.#asAgentTools((tool) => wanted.includes(tool.name)).map((tool) => tool.name);
    this.#prepareLoadout(names);
    this.#register();
    const declared = names.filter((name) => !this.#undeclared.includes(name));
    this.#host.link.post("set_active_tools", { names: declared });
  }
  /** rang keeps the choice for the next instance, which would not know that these tools were only hidden. */
  declareAll() {
    if (this.#undeclared.length > 0) this.#host.link.post("set_active_tools", { names: this.activeNames() });
  }
  describeAll() {
    const own = this.#host.runner.getAllRegisteredTools();
    const described = [];
    for (const { name, description, parameters, kind, active } of this.#ofRang()) {
      const isDormant = kind === "internal" && !active;
      if (isDormant || own.some((tool) => tool.definition.name === name)) continue;
      const source = kind === "external" ? "extension" : "builtin";
      const sourceInfo = this.#host.pi.createSyntheticSourceInfo(`${source}:${name}`, { source });
      described.push({ name, description, parameters: same(parameters), exposure: "direct", sourceInfo });
    }
    for (const { definition, sourceInfo } of own) {
      const { name, description, parameters, outputSchema, promptGuidelines, namespace, annotations } = definition;
      const exposure = definition.exposure ?? "direct";
      if (exposure !== "hidden" && !this.#ofRang().some((tool) => tool.name === name)) continue;
      const more = { outputSchema, promptGuidelines, namespace, annotations, reachesTools: definition.reachesTools };
      described.push({ name, description, parameters, exposure, sourceInfo, ...more });
    }
    return described;
  }
  /** The tools that another tool may call. */
  callable(activeNames = this.activeNames()) {
    return this.#asAgentTools(({ name }) => {
      const exposure = this.#definition(name)?.exposure ?? "direct";
      return exposure === "direct" ? activeNames.includes(name) : exposure !== "model-only";
    });
  }
  #definition(name) {
    return this.#host.runner.getToolDefinition(name);
  }
  #definitions() {
    const all = this.#host.runner.getAllRegisteredTools().map((tool) => tool.definition);
    return all.filter((tool) => tool.exposure !== "hidden");
  }
  #asAgentTools(isWanted) {
    const { pi, runner, link } = this.#host;
    const own = runner.getAllRegisteredTools();
    const tools = [];
    for (const { name, description, parameters } of this.#ofRang().filter(isWanted)) {
      const registered = own.find((tool) => tool.definition.name === name);
      const execute2 = async (toolCallId, args) => same(await link.request("call_tool", { toolCallId, toolName: name, args: same(args) }));
      const ofRang = { name, label: name, description, parameters: same(parameters), execute: execute2 };
      tools.push(registered ? pi.wrapRegisteredTool(registered, runner) : ofRang);
    }
    return tools;
  }
  #prepareLoadout(activeNames) {
    this.#descriptions = {};
    this.#undeclared = [];
    for (const tool of this.#definitions()) {
      if (!tool.prepareLoadout || !activeNames.includes(tool.name)) continue;
      try {
        const changes = tool.prepareLoadout(this.#loadout(activeNames));
        Object.assign(this.#descriptions, changes?.descriptions);
        this.#undeclared.push(...activeNames.filter((name) => changes?.hiddenDeclarations?.includes(name)));
      } catch (error) {
        this.#host.link.reportError("prepare_loadout", error, this.#host.blame(error));
      }
    }
  }
  #loadout(activeNames) {
    return {
      declared: this.#asAgentTools((tool) => activeNames.includes(tool.name)),
      callable: this.callable(activeNames),
      registered: this.#asAgentTools(() => true),
      getExposure: (name) => this.#definition(name)?.exposure ?? "direct",
      getNamespace: (name) => this.#definition(name)?.namespace,
      getPromptGuidelines: (name) => this.#definition(name)?.promptGuidelines ?? []
    };
  }
  #register() {
    const { link } = this.#host;
    const before = this.#registered;
    this.#registered = /* @__PURE__ */ new Map();
    for (const tool of this.#definitions()) {
      for (const field of unusedFields(tool)) {
        this.#host.warn(field, `rang does not use ${field}, which the tool ${tool.name} sets`);
      }
      const registration = toRegistration(tool, this.#descriptions[tool.name] ?? tool.description);
      const text = JSON.stringify(registration);
      if (before.get(tool.name) !== text) link.post("register_tool", registration);
      this.#registered.set(tool.name, text);
    }
    const gone = [...before.keys()].filter((name) => !this.#registered.has(name));
    if (gone.length > 0) link.post("unregister", { tools: gone });
  }
};
function toRegistration(tool, description) {
  const isForModel = tool.exposure === void 0 || tool.exposure === "direct" || tool.exposure === "model-only";
  return {
    name: tool.name,
    description: description ?? "",
    parameters: same(tool.parameters),
    guidance: guidanceOf(tool),
    active: isForModel && tool.defaultActive !== false,
    sequential: tool.executionMode === "sequential",
    rawArguments: true,
    timeoutMs: 0
  };
}
function unusedFields({ directCallError, constrainedSampling: sampling }) {
  const fields = directCallError ? ["directCallError"] : [];
  const isPreference = sampling && sampling.type === "json_schema" && sampling.strict === "prefer";
  if (sampling && !isPreference) fields.push("constrainedSampling");
  return fields;
}
function guidanceOf({ name, promptSnippet, promptGuidelines }) {
  const snippet = promptSnippet?.trim().replaceAll(/\s+/g, " ");
  const lines = snippet ? [`${name}: ${snippet}`] : [];
  for (const guideline of promptGuidelines ?? []) {
    if (guideline.trim()) lines.push(`- ${guideline.trim()}`);
  }
  return lines.join("\n");
}

// src/host.ts
var Host = class {
  launch;
  link;
  pi;
  hooks;
  tools;
  commands;
  providers;
  run;
  state;
  /** Set from `session_shutdown` until the next instance is loaded. */
  hasEnded = false;
  /** The modules that loaded at first, and failed for a later session. */
  lostModules = [];
  /** What `ctx.newSession` wants written before the new session starts. */
  setUpNextSession;
  #instance;
  #warnings = /* @__PURE__ */ new Set();
  constructor(launch, link, pi) {
    this.launch = launch;
    this.link = link;
    this.pi = pi;
    this.state = perTick(link, () => link.requestSync("get_state", {}));
    this.hooks = new Hooks(link, (event) => this.runner.hasHandlers(event));
    this.tools = new Tools(this);
    this.commands = new Commands(this);
    this.providers = new Providers(link);
    this.run = new RunSignal(link);
    this.hooks.subscribe("agent_settled", () => true);
  }
  get instance() {
    if (!this.#instance) throw new Error("The extensions are not loaded yet");
    return this.#instance;
  }
  get runner() {
    return this.instance.runner;
  }
  /** Runs the factories, and registers with rang what they bring. Returns the modules that failed. */
  async load() {
    const { launch, link, pi } = this;
    const setup = link.requestSync("get_setup", {});
    const cwd = this.state().cwd;
    const [loaded, modelRuntime] = await Promise.all([loadExtensions(pi, launch, cwd), createModelRuntime(this)]);
    this.providers.watch(modelRuntime);
    const modelRegistry = new pi.ModelRegistry(modelRuntime);
    const session = new SessionMirror(this, setup.header);
    const runner = new pi.ExtensionRunner(loaded.extensions, loaded.runtime, cwd, session.manager, modelRegistry);
    this.#instance = { runner, session, setup, ai: loaded.ai };
    this.hasEnded = false;
    followTaskFolder(runner);
    runner.onError(({ event, error, extensionPath }) => link.reportError(event, error, extensionPath));
    runner.bindCore(extensionActions(this), contextActions(this));
    runner.bindCommandContext(commandActions(this));
    runner.setUIContext(setup.mode === "rpc" ? createUi(link, runner.getUIContext()) : void 0, setup.mode);
    this.#register(loaded);
    await this.providers.settle();
    return loaded.errors;
  }
  /** From here on, the `pi` and `ctx` of this instance throw. */
  end() {
    this.tools.declareAll();
    this.runner.invalidate();
    this.instance.session.freeze();
    this.hasEnded = true;
  }
  /** Tells the user, once, of a part of pi's API that an extension uses and rang lacks. */
  warn(feature, warning) {
    if (this.#warnings.has(warning)) return;
    this.#warnings.add(warning);
    if (this.runner.hasUI()) {
      this.runner.getUIContext().notify(warning, "warning");
    } else {
      this.link.reportError(feature, warning);
    }
  }
  /** The module in whose folder an error was thrown. */
  blame(error) {
    const stack = error instanceof Error ? error.stack ?? "" : "";
    const paths = this.launch.modules.map((module) => module.path);
    return paths.find((path) => stack.includes(path)) ?? paths.find((path) => stack.includes(dirname3(path)));
  }
  #register(loaded) {
    for (const extension of loaded.extensions) {
      this.#setSource(extension);
      extension.handlers = watched(extension.handlers, () => this.hooks.sync());
      extension.commands = watched(extension.commands, () => this.commands.sync());
      extension.shortcuts = watched(extension.shortcuts, () => this.commands.sync());
    }
    for (const [name, flag] of this.runner.getFlags()) {
      const { given, value } = this.link.requestSync("register_flag", { name, takesValue: flag.type === "string" });
      if (given) this.runner.setFlagValue(name, value ?? true);
    }
    followMcpServers(this, loaded.runtime);
    this.tools.reset();
    this.commands.sync();
    this.hooks.sync();
  }
  /** pi's loader takes every module for one from the command line. */
  #setSource(extension) {
    const module = this.launch.modules.find(({ path }) => path === extension.resolvedPath);
    extension.sourceInfo = { ...extension.sourceInfo, ...module?.sourceInfo };
    for (const part of [...extension.tools.values(), ...extension.commands.values()]) {
      part.sourceInfo = extension.sourceInfo;
    }
  }
};
function watched(map, onSet) {
  const set = map.set.bind(map);
  map.set = (key, value) => {
    set(key, value);
    onSet();
    return map;
  };
  return map;
}
function followTaskFolder(runner) {
  const createContext = runner.createContext.bind(runner);
  runner.createContext = () => {
    const folder = taskFolder.getStore();
    const context = createContext();
    return folder ? Object.defineProperty(context, "cwd", { value: folder }) : context;
  };
}

// src/model-requests.ts
var ROUTER_STATE = "pi.virtual-model-state";
var failed;
function serveModelRequests(host) {
  const { hooks, link } = host;
  link.on("model_request", (request) => {
    const work = (signal) => stream(host, request, signal);
    void link.answer("model_response", request.id, work, (error) => ({ error }));
  });
  hooks.on("provider_payload", ["before_provider_request"], async ({ payload }) => {
    const before = JSON.stringify(payload);
    const changed = await host.runner.emitBeforeProviderRequest(payload);
    return JSON.stringify(changed) === before ? {} : { payload: same(changed) };
  });
  hooks.on("provider_headers", ["before_provider_headers"], async ({ headers }) => {
    const changed = await host.runner.emitBeforeProviderHeaders(headers);
    const kept = Object.entries(changed).filter(([, value]) => typeof value === "string");
    return { headers: same(Object.fromEntries(kept)) };
  });
  hooks.on("provider_response", ["after_provider_response"], async ({ status, headers }) => {
    await host.runner.emit({ type: "after_provider_response", status, headers });
  });
  hooks.on("provider_event", ["provider_stream_event"], async ({ provider, api, model, data }) => {
    await host.runner.emit({ type: "provider_stream_event", provider, api, model, data });
  });
}
async function stream(host, request, signal) {
  const { runner, link } = host;
  const { model, thinkingLevel } = await route(host, request, signal);
  const context = { systemPrompt: request.systemPrompt, messages: request.messages, tools: request.tools };
  const isAsked = model.provider === request.model.provider && model.id === request.model.id;
  const events = host.providers.runtime.streamSimple(model, same(context), {
    signal,
    reasoning: thinkingLevel === "off" ? void 0 : thinkingLevel,
    maxTokens: isAsked ? request.maxTokens : void 0,
    sessionId: request.cacheKey,
    // rang retries, and tells the client.
    maxRetries: 0,
    transformHeaders: (headers) => runner.emitBeforeProviderHeaders(headers),
    onPayload: (payload) => runner.emitBeforeProviderRequest(payload),
    onResponse: async ({ status, headers }) => {
      await runner.emit({ type: "after_provider_response", status, headers });
    },
    onProviderStreamEvent: async (data) => {
      await runner.emit({
        type: "provider_stream_event",
        provider: model.provider,
        api: model.api,
        model: model.id,
        data
      });
    }
  });
  for await (const event of events) {
    const delta = toDelta(event);
    if (delta) link.write("model_update", request.id, { delta });
  }
  const reply = await events.result();
  failed = reply.stopReason === "error" ? reply : void 0;
  const { usage, responseId, responseModel, rawStopReason } = reply;
  return {
    content: same(reply.content),
    stopReason: same(reply.stopReason),
    error: reply.errorMessage,
    servedBy: {
      provider: reply.provider ?? model.provider,
      api: reply.api ?? model.api,
      model: reply.model ?? model.id
    },
    ...{ usage, responseId, responseModel, rawStopReason }
  };
}
async function route(host, request, signal) {
  const { runtime } = host.providers;
  const { provider, id } = request.model;
  const model = runtime.getModel(provider, id) ?? same(request.model);
  const { thinkingLevel } = request;
  if (!isVirtual(runtime, model)) return { model, thinkingLevel };
  const isFromUser = request.messages.at(-1)?.role === "user";
  const reason = failed ? "retry" : isFromUser ? "user" : "continuation";
  const state = routerState(host, model);
  const chosen = await runtime.resolveModel(model, same(request.messages), {
    reason,
    thinkingLevel,
    signal,
    failed,
    state
  });
  if (chosen.state !== void 0 && chosen.state !== state) {
    host.link.post("append_entry", { customType: ROUTER_STATE, data: { provider, modelId: id, state: chosen.state } });
  }
  return chosen;
}
function routerState(host, model) {
  for (const entry of host.instance.session.manager.getBranch().toReversed()) {
    if (entry.type !== "custom" || entry.customType !== ROUTER_STATE) continue;
    const data = entry.data;
    if (data?.provider === model.provider && data.modelId === model.id) return data.state;
  }
  return void 0;
}
function toDelta(event) {
  switch (event.type) {
    case "text_delta":
    case "thinking_delta":
    case "toolcall_delta":
      return { type: event.type, contentIndex: event.contentIndex, delta: event.delta };
    case "text_end":
    case "thinking_end":
      return { type: event.type, contentIndex: event.contentIndex, content: "" };
    case "toolcall_start": {
      const call = event.partial.content[event.contentIndex];
      if (call?.type !== "toolCall") return void 0;
      return { type: event.type, contentIndex: event.contentIndex, id: call.id, toolName: call.name };
    }
    case "toolcall_end":
      return { type: event.type, contentIndex: event.contentIndex, toolCall: same(event.toolCall) };
    default:
      return void 0;
  }
}

// src/run-events.ts
function serveRunEvents(host) {
  const { hooks } = host;
  hooks.on("input", ["input"], (request) => onInput(host, request));
  hooks.on("request", ["context", "context_with_system"], (request) => onRequest(host, request));
  hooks.on("message", ["message_start", "message_end"], (request) => onMessage(host, request));
  hooks.onAwaited("agent_end", ["agent_end"], async ({ messages }) => {
    await host.runner.emit({ type: "agent_end", messages: messages.map(toPiMessage) });
  });
  hooks.onAwaited("agent_settled", ["agent_settled"], async ({ aborted }) => {
    await host.runner.emit({ type: "agent_settled", aborted });
  });
  hooks.onAwaited("message_start", ["message_start"], async ({ message }) => {
    await host.runner.emit({ type: "message_start", message: toPiMessage(message) });
  });
  hooks.onAwaited("tool_execution_start", ["tool_execution_start"], async ({ toolCallId, toolName, args }) => {
    await host.runner.emit({ type: "tool_execution_start", toolCallId, toolName, args });
  });
  hooks.onAwaited("tool_execution_end", ["tool_execution_end"], async (event) => {
    const { toolCallId, toolName, result, isError, durationMs } = event;
    await host.runner.emit({ type: "tool_execution_end", toolCallId, toolName, result, isError, durationMs });
  });
}
async function onInput(host, request) {
  const ofUser = host.instance.setup.mode === "rpc" ? "rpc" : "interactive";
  const source = request.fromExtension ? "extension" : ofUser;
  const result = await host.runner.emitInput(
    request.text,
    same(request.images),
    source,
    same(request.streamingBehavior)
  );
  if (result.action === "transform") return { text: result.text, images: result.images };
  return { handled: result.action === "handled" };
}
async function onMessage(host, request) {
  const message = toPiMessage(request.message);
  const before = JSON.stringify(message);
  if (message.role !== "assistant") await host.runner.emit({ type: "message_start", message });
  const after = await host.runner.emitMessageEnd({ type: "message_end", message }) ?? message;
  return JSON.stringify(after) === before ? {} : { replacement: same({ content: [], ...after }) };
}
async function onRequest(host, request) {
  const messages = request.messages.map(toPiMessage);
  const system = host.runner.hasHandlers("context_with_system") ? systemMessage(host) : void 0;
  const result = await host.runner.emitContext(system ? [system, ...messages] : messages);
  const answer = {};
  const conversation = result.filter((message) => message.role !== "system");
  if (JSON.stringify(conversation) !== JSON.stringify(messages)) answer.messages = same(conversation);
  if (system) {
    const systemPrompt = host.instance.ai.getCurrentSystemPrompt(same(result));
    if (systemPrompt !== system.content) answer.systemPrompt = systemPrompt;
  }
  return answer;
}
function systemMessage(host) {
  const content = host.link.requestSync("get_system_prompt", {}).text;
  const tools = host.link.requestSync("get_tools", {}).tools.filter((tool) => tool.active);
  const toolsAdded = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return { role: "system", content, toolsAdded: same(toolsAdded), timestamp: 0 };
}

// src/session-events.ts
import { closeSync, openSync, readSync as readSync2 } from "node:fs";
import { flushCompileCache } from "node:module";
import guard2 from "./guard.cjs";
var SHUTDOWN_TIMEOUT_MS = 3e4;
var HEADER_BYTES = 16384;
function serveSessionEvents(host) {
  const { hooks } = host;
  const always = () => true;
  let thinkingLevel = "off";
  hooks.on("session_start", always, (request) => {
    thinkingLevel = host.state().thinkingLevel;
    return start(host, request);
  });
  hooks.on("session_shutdown", always, (request) => shutDown(host, request), { timeoutMs: SHUTDOWN_TIMEOUT_MS });
  hooks.on("before_switch", ["session_before_switch", "session_before_fork"], (request) => beforeSwitch(host, request));
  hooks.on("user_bash", ["user_bash"], (request, signal) => guard2.asUser(() => onUserBash(host, request, signal)));
  serveTree(host);
  hooks.on("model_select", ["model_select"], async ({ model, previousModel, cycled }) => {
    const source = cycled ? "cycle" : "set";
    await host.runner.emit({
      type: "model_select",
      model: same(model),
      previousModel: toPiModel(previousModel),
      source
    });
  });
  hooks.subscribe("thinking_level_changed", always, ({ level }) => {
    const previousLevel = thinkingLevel;
    thinkingLevel = level;
    if (!host.hasEnded) void host.runner.emit({ type: "thinking_level_select", level, previousLevel });
  });
  hooks.subscribe("session_info_changed", ["session_info_changed"], ({ name }) => {
    if (!host.hasEnded) void host.runner.emit({ type: "session_info_changed", name });
  });
}
async function start(host, { reason, previousSessionFile }) {
  if (host.hasEnded) await loadAgain(host);
  const { runner, instance } = host;
  await host.setUpNextSession?.(instance.session.manager);
  warnOfUnsentEvents(host);
  await runner.emit({ type: "session_start", reason: same(reason), previousSessionFile: same(previousSessionFile) });
  const found = await runner.emitResourcesDiscover(host.state().cwd, reason === "reload" ? "reload" : "startup");
  return {
    skillPaths: found.skillPaths.map(({ path }) => path),
    promptPaths: found.promptPaths.map(({ path }) => path)
  };
}
async function loadAgain(host) {
  const worked = host.runner.getExtensionPaths();
  const failed2 = await host.load();
  const wasLost = (path) => host.lostModules.some((module) => module.path === path);
  host.lostModules = failed2.filter(({ path }) => worked.includes(path) || wasLost(path));
  for (const { path, error } of host.lostModules) {
    host.link.reportError("start", error, path);
  }
  host.hooks.sync();
}
function warnOfUnsentEvents(host) {
  const unsent = ["cache_warming_decision"];
  if (host.state().awaitsTrust) unsent.push("project_trust");
  for (const event of unsent.filter((name) => host.runner.hasHandlers(name))) {
    host.warn(event, `rang does not send the event ${event}, so the extensions' handlers for it do not run`);
  }
}
async function shutDown(host, request) {
  const { reason } = request;
  const targetSessionFile = request.targetSessionFile ?? void 0;
  await host.runner.emit({ type: "session_shutdown", reason: same(reason), targetSessionFile });
  const leavesFolder = targetSessionFile !== void 0 && isOfOtherFolder(targetSessionFile, host.state().cwd);
  if (reason === "reload" || leavesFolder) host.commands.answerRunning();
  host.end();
  if (reason === "quit" || reason === "reload") flushCompileCache();
}
function isOfOtherFolder(sessionFile, cwd) {
  try {
    const start2 = Buffer.alloc(HEADER_BYTES);
    const file = openSync(sessionFile, "r");
    const length = readSync2(file, start2);
    closeSync(file);
    const [header] = start2.toString("utf8", 0, length).split("\n");
    return JSON.parse(header ?? "").cwd !== cwd;
  } catch {
    return false;
  }
}
async function beforeSwitch(host, request) {
  const { reason, entryId, inclusive, targetSessionFile } = request;
  if (reason === "fork") {
    const position = inclusive ? "at" : "before";
    const result2 = await host.runner.emit({ type: "session_before_fork", entryId: entryId ?? "", position });
    return { cancel: result2?.cancel };
  }
  const result = await host.runner.emit({
    type: "session_before_switch",
    reason: reason === "new" ? "new" : "resume",
    targetSessionFile: targetSessionFile ?? void 0
  });
  return { cancel: result?.cancel };
}
function serveTree(host) {
  let fromExtension = false;
  host.hooks.on("before_navigate", ["session_before_tree"], async (request, signal) => {
    const session = host.instance.session.manager;
    const oldLeafId = session.getLeafId();
    const left = host.pi.collectEntriesForBranchSummary(session, oldLeafId, request.newLeafId ?? null);
    const preparation = {
      targetId: request.entryId,
      oldLeafId,
      commonAncestorId: left.commonAncestorId,
      entriesToSummarize: left.entries,
      userWantsSummary: request.summarize,
      customInstructions: request.customInstructions ?? void 0,
      label: request.label ?? void 0
    };
    const result = await host.runner.emit({ type: "session_before_tree", preparation, signal });
    fromExtension = result?.summary !== void 0;
    const { cancel, customInstructions, label } = result ?? {};
    return { ...result?.summary, cancel, customInstructions, label };
  });
  host.hooks.on("after_navigate", ["session_tree"], async ({ oldLeafId, summaryEntryId }) => {
    const session = host.instance.session.manager;
    const summary = summaryEntryId ? { summaryEntry: same(session.getEntry(summaryEntryId)), fromExtension } : {};
    await host.runner.emit({
      type: "session_tree",
      newLeafId: session.getLeafId(),
      oldLeafId: oldLeafId ?? null,
      ...summary
    });
  });
}
async function onUserBash(host, request, signal) {
  const { command, excludeFromContext } = request;
  const { cwd } = host.state();
  const handled = await host.runner.emitUserBash({ type: "user_bash", command, excludeFromContext, cwd });
  if (!handled?.operations) return { result: handled?.result };
  return { result: await runWith(host, handled.operations, command, signal) };
}
async function runWith(host, operations, command, signal) {
  const chunks = [];
  const onData = (chunk) => void chunks.push(Buffer.from(chunk));
  const { exitCode } = await operations.exec(command, host.state().cwd, { onData, signal });
  const { content, truncated } = host.pi.truncateTail(Buffer.concat(chunks).toString());
  return { output: content, exitCode, truncated };
}

// src/stream-events.ts
function serveStreamEvents(host) {
  const { hooks } = host;
  let reply;
  hooks.subscribe("message_start", ["message_update"], ({ message }) => {
    if (message.role === "assistant") hooks.inOrder(async () => reply = same(message));
  });
  hooks.subscribe("message_update", ["message_update"], ({ assistantMessageEvent: delta, usage }) => {
    hooks.inOrder(async () => {
      if (!reply) return;
      reply.usage = same(usage);
      addDelta(reply.content, delta);
      const assistantMessageEvent = same({ ...delta, partial: reply });
      await host.runner.emit({ type: "message_update", message: { ...reply }, assistantMessageEvent });
    });
  });
  hooks.subscribe("tool_execution_update", ["tool_execution_update"], (event) => {
    const { toolCallId, toolName, args, partialResult, taskId } = event;
    if (taskId) return;
    hooks.inOrder(() => host.runner.emit({ type: "tool_execution_update", toolCallId, toolName, args, partialResult }));
  });
}
function addDelta(content, delta) {
  const place = delta.contentIndex;
  const block = content[place];
  if (delta.type === "text_start") {
    content[place] = { type: "text", text: "" };
  } else if (delta.type === "thinking_start") {
    content[place] = { type: "thinking", thinking: "" };
  } else if (delta.type === "toolcall_start") {
    content[place] = { type: "toolCall", id: delta.id, name: delta.toolName, arguments: {} };
  } else if (delta.type === "toolcall_end") {
    content[place] = same(delta.toolCall);
  } else if (delta.type === "text_delta" && block?.type === "text") {
    block.text += delta.delta;
  } else if (delta.type === "thinking_delta" && block?.type === "thinking") {
    block.thinking += delta.delta;
  }
}

// src/main.ts
async function main(launch) {
  process.env.PI_CODING_AGENT = "true";
  const link = new Link();
  guardPiTools(launch, link);
  const pi = await importPi(launch.piPackage);
  guard3.checkWrapped();
  const host = new Host(launch, link, pi);
  serveBoundaries(host);
  serveCalls(host);
  serveCompaction(host);
  serveModelRequests(host);
  serveRunEvents(host);
  serveSessionEvents(host);
  serveStreamEvents(host);
  serveSystemPrompt(host);
  const failed2 = await host.load();
  link.post("extension_ready", { failed: failed2 });
  process.on("uncaughtException", (error) => link.reportError("uncaught_exception", error, host.blame(error)));
}
export {
  main
};
