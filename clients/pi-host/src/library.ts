// pi's npm package, which is loaded from wherever rang has found it.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as PiAi from "@earendil-works/pi-ai";
import type * as PiPackage from "@earendil-works/pi-coding-agent";
import { importDeferring } from "./deferred.ts";
import type { Launch } from "./host.ts";

export type Pi = typeof PiPackage;
export type Ai = typeof PiAi;

export interface Loaded extends PiPackage.LoadExtensionsResult {
  ai: Ai;
}

const HANDOVER = join(import.meta.dirname, "handover.ts");

/** The bundle loads in half the time of the public entry point, and has the same exports. */
export async function importPi(folder: string): Promise<Pi> {
  const bundle = join(folder, "dist/bundle/index.js");
  const entry = existsSync(bundle) ? bundle : join(folder, "dist/index.js");
  // Node gives its hooks the real path.
  const pi = (await importDeferring(pathToFileURL(realpathSync(entry)))) as Pi;
  pi.initTheme();
  return pi;
}

/** The copy of pi-ai that the bundle gives to extensions. `undefined` if the package is laid out in another way. */
async function importBundledAi(folder: string): Promise<Ai | undefined> {
  const chunks = join(folder, "dist/bundle/chunks");
  const names = existsSync(chunks) ? readdirSync(chunks) : [];
  const name = names.find((name) => name.startsWith("virtual-modules-") && name.endsWith(".js"));
  if (!name) return undefined;
  const { VIRTUAL_MODULES } = await import(pathToFileURL(join(chunks, name)).href);
  return VIRTUAL_MODULES?.["@earendil-works/pi-ai"];
}

/** Runs the factories of exactly the modules of `launch`. rang has chosen them, so pi must find none by itself. */
export async function loadExtensions(pi: Pi, launch: Launch, cwd: string): Promise<Loaded> {
  const paths = launch.modules.map((module) => module.path);
  const eventBus = pi.createEventBus();
  let ai = await importBundledAi(launch.piPackage);
  // The handover works with any layout, but needs the transpiler, which an extension in JavaScript may not.
  if (!ai) {
    paths.unshift(HANDOVER);
    const stopListening = eventBus.on("rang:handover", (module) => {
      ai = module as Ai;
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
    noContextFiles: true,
  });
  await loader.reload();
  const loaded = loader.getExtensions();
  if (!ai) throw new Error(`pi's loader does not work: ${loaded.errors[0]?.error}`);
  const extensions = loaded.extensions.filter((extension) => extension.resolvedPath !== HANDOVER);
  return { ...loaded, extensions, ai };
}
