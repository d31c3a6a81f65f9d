// pi's npm package, which is loaded from wherever rang has found it.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as PiAi from "@earendil-works/pi-ai";
import type * as PiPackage from "@earendil-works/pi-coding-agent";
import { importDeferring } from "./deferred.ts";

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

/** Runs the factories of exactly these modules. rang has chosen them, so pi must find none by itself. */
export async function loadExtensions(pi: Pi, paths: string[], cwd: string, agentDir: string): Promise<Loaded> {
  const eventBus = pi.createEventBus();
  let ai: Ai | undefined;
  const stopListening = eventBus.on("rang:handover", (module) => {
    ai = module as Ai;
    stopListening();
  });
  const loader = new pi.DefaultResourceLoader({
    cwd,
    agentDir,
    eventBus,
    settingsManager: pi.SettingsManager.inMemory({}, { projectTrusted: false }),
    additionalExtensionPaths: [HANDOVER, ...paths],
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
