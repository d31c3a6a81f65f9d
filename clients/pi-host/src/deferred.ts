// Puts off work that pi's bundle does as it loads, and that the host seldom needs, until its result is first used.
// In a version of pi that is worded otherwise, nothing matches, and the work is done at once.
import { type LoadFnOutput, registerHooks } from "node:module";

const DEFER = "rang.defer";
/** pi's HTTP client, which only its own `main` sets up, and the validators of three of its files. */
const COSTLY_VALUE = /=(__toESM\(require_undici\(\),1\)|Compile\((?:KeybindingValue|ModelsConfig|ThemeJson)Schema\))/g;

/** Imports pi's package. Call it only once. */
export async function importDeferring(entry: URL): Promise<unknown> {
  Object.defineProperty(globalThis, Symbol.for(DEFER), { value: defer });
  const folder = new URL(".", entry).href;
  const hooks = registerHooks({
    load: (url, context, next) => (url.startsWith(folder) ? withDeferrals(next(url, context)) : next(url, context)),
  });
  try {
    return await import(entry.href);
  } finally {
    hooks.deregister();
  }
}

function withDeferrals(loaded: LoadFnOutput): LoadFnOutput {
  if (loaded.format !== "module" || !Buffer.isBuffer(loaded.source)) return loaded;
  const source = loaded.source.toString().replace(COSTLY_VALUE, `=globalThis[Symbol.for("${DEFER}")](()=>$1)`);
  return { ...loaded, source };
}

/** Stands in for the object that `create` returns. pi only reads its members. */
function defer(create: () => object): object {
  let value: object | undefined;
  const get = (_: object, name: PropertyKey) => {
    value ??= create();
    const member: unknown = Reflect.get(value, name);
    return typeof member === "function" ? member.bind(value) : member;
  };
  return new Proxy({}, { get });
}
