/** A symbol crosses by a name that is unique in the process, so it is the same symbol when it comes back. */
import { thisThread } from "../memory/arena.ts";

const REGISTERED = "for";

const names = new WeakMap<symbol, string>();
const symbols = new Map<string, WeakRef<symbol>>();
const finalizer = new FinalizationRegistry<string>((name) => {
  // The name may have arrived again since, and have a new symbol.
  if (symbols.get(name)?.deref() === undefined) symbols.delete(name);
});
let named = 0;

function remember(name: string, symbol: symbol): symbol {
  names.set(symbol, name);
  symbols.set(name, new WeakRef(symbol));
  finalizer.register(symbol, name);
  return symbol;
}

for (const key of Object.getOwnPropertyNames(Symbol)) {
  const value: unknown = Reflect.get(Symbol, key);
  if (typeof value === "symbol" && Symbol.keyFor(value) === undefined) remember(`well-known:${key}`, value);
}

export function nameOfSymbol(symbol: symbol): string {
  const key = Symbol.keyFor(symbol);
  if (key !== undefined) return `${REGISTERED}:${key}`;
  if (!names.has(symbol)) {
    const id = `${thisThread}.${named++}`;
    remember(symbol.description === undefined ? id : `${id}:${symbol.description}`, symbol);
  }
  return names.get(symbol) as string;
}

export function symbolNamed(name: string): symbol {
  const colon = name.indexOf(":");
  const description = colon < 0 ? undefined : name.slice(colon + 1);
  if (name.startsWith(`${REGISTERED}:`)) return Symbol.for(description as string);
  return symbols.get(name)?.deref() ?? remember(name, Symbol(description));
}
