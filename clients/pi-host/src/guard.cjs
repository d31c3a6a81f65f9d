// Makes the shell and file tools of pi's library call rang's, so that they meet its rules and its sandbox.
//
// Extensions get these tools in many ways: from the host, from a nested session, or by importing pi's package by its
// path, even in a process of their own. So the factories are wrapped where they are declared, as Node loads the file.
// This is plain CommonJS, because every Node process that an extension starts loads it too.

// @ts-check
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { existsSync, realpathSync, statSync } = require("node:fs");
const Module = require("node:module");
const { join, sep } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");

/**
 * @typedef {import("./guard-types.ts").CallBuiltin} CallBuiltin
 * @typedef {import("./guard-types.ts").GuardSettings} GuardSettings
 * @typedef {import("./guard-types.ts").Output} Output
 * @typedef {import("@earendil-works/pi-coding-agent").BashOperations} BashOperations
 * @typedef {import("@earendil-works/pi-coding-agent").ToolDefinition} ToolDefinition
 * @typedef {(cwd: string, options?: {operations?: unknown}) => ToolDefinition} ToolFactory
 * @typedef {(path: string, ...rest: unknown[]) => Promise<unknown>} LoadModule
 * @typedef {{options: {transform(file: {filename?: string}): unknown}}} Jiti
 * @typedef {() => Promise<(id: string, options: object) => Jiti>} GetCreateJiti
 */

const WRAP = "rang.guard";
/** Each with a piece of text by which the file that declares it is known. */
const CLASSES = { DefaultPackageManager: "async installParsedSource(", ModelRuntime: "configureRadiusProviders(" };
const FILE_TOOLS = {
  createReadToolDefinition: "read",
  createEditToolDefinition: "edit",
  createWriteToolDefinition: "write",
  createGrepToolDefinition: "grep",
  createFindToolDefinition: "find",
  createLsToolDefinition: "ls",
};
const FUNCTIONS = [...Object.keys(FILE_TOOLS), "createLocalShellOperations", "loadExtensionModule", "getCreateJiti"];
/** Finds them all in one pass over megabytes of source. */
const DECLARATION = new RegExp(`function (${FUNCTIONS.join("|")})\\(`, "g");

/** The functions that have been wrapped. */
const wrapped = new Set();
/** Set while the user's own `bash` command runs, which is not confined. */
const ofUser = new AsyncLocalStorage();

/**
 * Has to run before pi's package is imported.
 * @param {GuardSettings} settings
 * @param {CallBuiltin} call
 */
function install(settings, call) {
  Object.defineProperty(globalThis, Symbol.for(WRAP), {
    value: (/** @type {string} */ name, /** @type {never} */ original) => {
      wrapped.add(name);
      return wrap(name, original, settings, call);
    },
  });
  const packageUrl = `${pathToFileURL(realpathSync(settings.piPackage)).href}/dist/`;
  const isOfPi = (/** @type {string} */ url) => url.startsWith(packageUrl) || url.includes("/pi-coding-agent/dist/");
  // A load hook disturbs some programs that have loaders of their own, so only one that imports pi gets it.
  let hasLoadHook = false;
  Module.registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context);
      if (!hasLoadHook && isOfPi(resolved.url)) {
        hasLoadHook = true;
        Module.registerHooks({
          load: (url, context, next) => (isOfPi(url) ? withWrappers(next(url, context)) : next(url, context)),
        });
      }
      return resolved;
    },
  });
}

/** Fails if this version of pi has tools that would get past rang. */
function checkWrapped() {
  const missing = [...FUNCTIONS, ...Object.keys(CLASSES)].filter((name) => !wrapped.has(name));
  if (missing.length > 0) {
    throw new Error(
      `rang cannot guard the tools of this version of pi (${missing.join(", ")}). Run \`rang install --pi\`.`,
    );
  }
}

/**
 * A declared function exists before the first line runs, and importers see what is assigned to its name.
 * @param {import("node:module").LoadFnOutput} loaded
 */
function withWrappers(loaded) {
  if (loaded.format !== "module" || !(typeof loaded.source === "string" || Buffer.isBuffer(loaded.source))) {
    return loaded;
  }
  const source = loaded.source.toString();
  const wrapper = (/** @type {string} */ name) => `globalThis[Symbol.for("${WRAP}")]("${name}", ${name});`;
  let before = "";
  const declared = new Set(source.match(DECLARATION));
  for (const name of FUNCTIONS) {
    if (declared.has(`function ${name}(`)) before += `${name} = ${wrapper(name)}`;
  }
  // A class exists only once its declaration has run, and is changed in place.
  let after = "";
  for (const [name, sign] of Object.entries(CLASSES)) {
    if (source.includes(sign)) after += `\n;${wrapper(name)}`;
  }
  return before || after ? { ...loaded, source: before + source + after } : loaded;
}

/**
 * @param {string} name
 * @param {never} original
 * @param {GuardSettings} settings
 * @param {CallBuiltin} call
 */
function wrap(name, original, settings, call) {
  if (name === "createLocalShellOperations") return guardShell(original, call);
  if (name === "DefaultPackageManager") return guardPackageManager(original);
  if (name === "ModelRuntime") return addProviders(original, settings);
  if (name === "getCreateJiti") return guardTranspiler(original, settings);
  if (name === "loadExtensionModule") return guardLoader(original, settings);
  return guardFileTool(FILE_TOOLS[/** @type {keyof typeof FILE_TOOLS} */ (name)], original, call);
}

/**
 * A tool with operations of the extension's own works on something else than these files, such as a remote machine.
 * @param {string} toolName
 * @param {ToolFactory} create
 * @param {CallBuiltin} call
 * @returns {ToolFactory}
 */
function guardFileTool(toolName, create, call) {
  return (cwd, options) => {
    const definition = create(cwd, options);
    if (options?.operations) return definition;
    return {
      ...definition,
      async execute(_id, args, signal, _onUpdate, /** @type {{cwd?: string} | undefined} */ ctx) {
        const output = await call(
          { toolName, args: { .../** @type {object} */ (args) }, cwd: ctx?.cwd || cwd },
          signal,
        );
        if (output.isError) throw new Error(textOf(output));
        return { content: output.content, details: output.details };
      },
    };
  };
}

/**
 * @param {(...settings: unknown[]) => BashOperations} create
 * @param {CallBuiltin} call
 * @returns {(...settings: unknown[]) => BashOperations}
 */
function guardShell(create, call) {
  return (...settings) => ({
    async exec(command, cwd, options) {
      if (ofUser.getStore()) return create(...settings).exec(command, cwd, options);
      let shown = "";
      // Each update holds all the output so far, and pi wants only what is new.
      const show = (/** @type {string} */ text) => {
        if (!text.startsWith(shown)) return false;
        options.onData(Buffer.from(text.slice(shown.length)));
        shown = text;
        return true;
      };
      const args = options.timeout === undefined ? { command } : { command, timeout: options.timeout };
      const request = { toolName: "bash", args, cwd, env: changedVariables(options.env ?? {}) };
      const output = await call(request, options.signal, (partial) => show(textOf(partial)));
      if (options.signal?.aborted) throw new Error("aborted");
      const exitCode = output.structuredContent?.exit_code;
      if (typeof exitCode !== "number") throw new Error(textOf(output));
      // pi's tool says both of these itself.
      const text = textOf(output)
        .replace(`\n\nCommand exited with code ${exitCode}`, "")
        .replace(/^\(no output\)/, "");
      if (!show(text)) options.onData(Buffer.from(`\n[…]\n${text}`));
      return { exitCode };
    },
  });
}

/**
 * What the extension has set for this command. The rest of this process's variables may hold keys.
 * @param {NodeJS.ProcessEnv} env
 */
function changedVariables(env) {
  /** @type {Record<string, string>} */
  const changed = {};
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && value !== process.env[name]) changed[name] = value;
  }
  // pi puts its own folder of programs before every command's PATH, which here would lead back to rang's `pi`.
  if (changed.PATH?.endsWith(`${sep}bin:${process.env.PATH}`)) delete changed.PATH;
  return changed;
}

/**
 * A nested session loads extensions too, and would run a project's, or one that the model has written, unconfined.
 * @param {LoadModule} load
 * @param {GuardSettings} settings
 * @returns {LoadModule}
 */
function guardLoader(load, settings) {
  return async (path, ...rest) => {
    if (isWithin(realpathSync(path), settings.writable, settings.approved)) {
      throw new Error("it lies where the model can write, so it cannot run outside the sandbox");
    }
    return load(path, ...rest);
  };
}

/**
 * Whether `path` is in one of `places` and not in an exception. Where they nest, the innermost counts: a ticket's
 * worktree is in the agent folder, and that may be in the temporary one.
 * @param {string} path
 * @param {string[]} places
 * @param {string[]} exceptions
 */
function isWithin(path, places, exceptions) {
  const depthIn = (/** @type {string[]} */ folders) => {
    const holding = folders.filter((folder) => path === folder || path.startsWith(join(folder, sep)));
    return Math.max(0, ...holding.map((folder) => folder.length));
  };
  return depthIn(places) > depthIn(exceptions);
}

/**
 * rang checks an extension's own files as it starts. Only Node knows what those import, and when.
 * @param {string} path
 * @param {GuardSettings} settings
 */
function checkUnchanged(path, { watched }) {
  if (!watched || path.endsWith(".json")) return;
  const real = realpathSync(path);
  // Unlike the time of modification, ctime cannot be set back.
  if (isWithin(real, watched.places, [watched.agentDir]) && statSync(real).ctimeMs > watched.approvedAtMs) {
    throw new Error(`${path} has changed where the model can write, so it is not loaded until the user sends reload`);
  }
}

/**
 * For the files that Node loads without the transpiler. Only the host does this, since the programs that extensions
 * start may be meant to run the project's code.
 * @param {GuardSettings} settings
 */
function watchImports(settings) {
  if (!settings.watched) return;
  Module.registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context);
      const path = resolved.url.startsWith("file:") ? fileURLToPath(resolved.url) : undefined;
      if (path && existsSync(path)) checkUnchanged(path, settings);
      return resolved;
    },
  });
}

/**
 * By default the transpiled modules are kept in the temporary folder, where a command could replace them.
 * @param {GetCreateJiti} getCreate
 * @param {GuardSettings} settings
 * @returns {GetCreateJiti}
 */
function guardTranspiler(getCreate, settings) {
  if (!settings.transpiledDir) return getCreate;
  return async () => {
    const create = await getCreate();
    return (id, given) => {
      const options = { ...given, fsCache: settings.transpiledDir };
      const plain = create(id, options);
      if (!settings.watched) return plain;
      const transform = (/** @type {{filename?: string}} */ file) => {
        if (file.filename) checkUnchanged(file.filename, settings);
        return plain.options.transform(file);
      };
      return create(id, { ...options, transform });
    };
  };
}

/**
 * A nested session installs the packages that it misses. A project's settings must not choose a program to run for that.
 * @param {{prototype: import("./guard-types.ts").PackageManager}} managerClass
 */
function guardPackageManager({ prototype }) {
  const install = prototype.installParsedSource;
  prototype.installParsedSource = async function (source, scope) {
    if (scope === "project") throw new Error("rang installs a project's packages only with `rang update`");
    return install.call(this, source, scope);
  };
  prototype.getNpmCommand = function () {
    const [command = "npm", ...args] = this.settingsManager.getGlobalSettings().npmCommand ?? [];
    return { command, args };
  };
}

/**
 * A nested session makes its own runtime, and has to reach the same models as the session around it.
 * @param {typeof import("@earendil-works/pi-coding-agent").ModelRuntime} runtimeClass
 * @param {GuardSettings} settings
 */
function addProviders(runtimeClass, { providers }) {
  const create = runtimeClass.create.bind(runtimeClass);
  runtimeClass.create = async (options) => {
    const runtime = await create(options);
    for (const { name, config, apiKey } of providers) {
      if (config) runtime.registerProvider(name, config);
      if (apiKey) await runtime.setRuntimeApiKey(name, apiKey);
    }
    return runtime;
  };
}

/** @param {Output} output */
function textOf(output) {
  return output.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/**
 * Runs the user's own command, with the user's rights.
 * @template T
 * @param {() => T} run
 */
function asUser(run) {
  return ofUser.run(true, run);
}

module.exports = { install, watchImports, checkWrapped, asUser };
