// Holds the loaded extensions. As in pi, each session file gets a new instance of them.
import { dirname } from "node:path";
import type { Extension, ExtensionRunner, SessionManager, SourceInfo } from "@earendil-works/pi-coding-agent";
import type { FailedPartInput, Setup, State } from "../../typescript/src/protocol.ts";
import { contextActions, extensionActions } from "./actions.ts";
import { Commands } from "./commands.ts";
import type { GuardSettings } from "./guard-types.ts";
import { Hooks, taskFolder } from "./hooks.ts";
import { type Ai, type Loaded, type Pi, loadExtensions } from "./library.ts";
import type { Link } from "./link.ts";
import { followMcpServers } from "./mcp-servers.ts";
import { createModelRuntime } from "./models.ts";
import { Providers } from "./providers.ts";
import { commandActions } from "./session-actions.ts";
import { SessionMirror } from "./session-mirror.ts";
import { RunSignal, perTick } from "./state.ts";
import { Tools } from "./tools.ts";
import { createUi } from "./ui.ts";

/** What rang passes as the one argument. */
export interface Launch extends Omit<GuardSettings, "providers"> {
  agentDir: string;
  /** The folder with the `pi` that starts rang. */
  piCommand: string;
  isConfined: boolean;
  modules: { path: string; sourceInfo: SourceInfo }[];
}

/** What lasts from a `session_start` to its `session_shutdown`. */
interface Instance {
  runner: ExtensionRunner;
  session: SessionMirror;
  setup: Setup;
  ai: Ai;
}

export class Host {
  readonly launch: Launch;
  readonly link: Link;
  readonly pi: Pi;
  readonly hooks: Hooks;
  readonly tools: Tools;
  readonly commands: Commands;
  readonly providers: Providers;
  readonly run: RunSignal;
  readonly state: () => State;
  /** Set from `session_shutdown` until the next instance is loaded. */
  hasEnded = false;
  /** The modules that loaded at first, and failed for a later session. */
  lostModules: FailedPartInput[] = [];
  /** What `ctx.newSession` wants written before the new session starts. */
  setUpNextSession: ((session: SessionManager) => Promise<void>) | undefined;
  #instance: Instance | undefined;
  #warnings = new Set<string>();

  constructor(launch: Launch, link: Link, pi: Pi) {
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

  get instance(): Instance {
    if (!this.#instance) throw new Error("The extensions are not loaded yet");
    return this.#instance;
  }

  get runner(): ExtensionRunner {
    return this.instance.runner;
  }

  /** Runs the factories, and registers with rang what they bring. Returns the modules that failed. */
  async load(): Promise<FailedPartInput[]> {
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
    runner.setUIContext(setup.mode === "rpc" ? createUi(link, runner.getUIContext()) : undefined, setup.mode);
    this.#register(loaded);
    await this.providers.settle();
    return loaded.errors;
  }

  /** From here on, the `pi` and `ctx` of this instance throw. */
  end(): void {
    this.tools.declareAll();
    this.runner.invalidate();
    this.instance.session.freeze();
    this.hasEnded = true;
  }

  /** Tells the user, once, of a part of pi's API that an extension uses and rang lacks. */
  warn(feature: string, warning: string): void {
    if (this.#warnings.has(warning)) return;
    this.#warnings.add(warning);
    if (this.runner.hasUI()) {
      this.runner.getUIContext().notify(warning, "warning");
    } else {
      this.link.reportError(feature, warning);
    }
  }

  /** The module in whose folder an error was thrown. */
  blame(error: unknown): string | undefined {
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    const paths = this.launch.modules.map((module) => module.path);
    return paths.find((path) => stack.includes(path)) ?? paths.find((path) => stack.includes(dirname(path)));
  }

  #register(loaded: Loaded): void {
    for (const extension of loaded.extensions) {
      this.#setSource(extension);
      // pi tells its host of a tool that is added later, and not of a handler or a command.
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
  #setSource(extension: Extension): void {
    const module = this.launch.modules.find(({ path }) => path === extension.resolvedPath);
    extension.sourceInfo = { ...extension.sourceInfo, ...module?.sourceInfo };
    for (const part of [...extension.tools.values(), ...extension.commands.values()]) {
      part.sourceInfo = extension.sourceInfo;
    }
  }
}

function watched<Key, Value>(map: Map<Key, Value>, onSet: () => void): Map<Key, Value> {
  const set = map.set.bind(map);
  map.set = (key, value) => {
    set(key, value);
    onSet();
    return map;
  };
  return map;
}

/** Makes `ctx.cwd` the copy of the workspace that a task works in. */
function followTaskFolder(runner: ExtensionRunner): void {
  const createContext = runner.createContext.bind(runner);
  runner.createContext = () => {
    const folder = taskFolder.getStore();
    const context = createContext();
    return folder ? Object.defineProperty(context, "cwd", { value: folder }) : context;
  };
}
