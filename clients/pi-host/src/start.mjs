// The entry point. It stands apart from the rest, so that a Node too old to run that can still say so.
import module from "node:module";

const launch = JSON.parse(process.argv[2]);
const [major, minor] = process.versions.node.split(".").map(Number);
const [neededMajor, neededMinor] = launch.minNodeVersion.split(".").map(Number);
if (major < neededMajor || (major === neededMajor && minor < neededMinor)) {
  console.error(
    `pi's extensions need Node ${launch.minNodeVersion} or later, and ${process.execPath} is ${process.versions.node}. ` +
      "Install a newer one, or set nodePath. --no-extensions goes on without extensions.",
  );
  process.exit(1);
}
module.enableCompileCache(launch.cacheDir);
// rang unpacks `generated/main.js` beside this file.
const { main } = await import("./main.js");
await main(launch);
// Node would write the cache only at a clean exit, too late for the sessions that start meanwhile.
module.flushCompileCache();
