/** Symbols that are the same on every thread: registered, well-known, and those in module-level data. */

const names = new Map<symbol, string>();
const symbols = new Map<string, symbol>();

function remember(name: string, symbol: symbol): symbol {
  names.set(symbol, name);
  symbols.set(name, symbol);
  return symbol;
}

for (const key of Object.getOwnPropertyNames(Symbol)) {
  const value: unknown = Reflect.get(Symbol, key);
  if (typeof value === "symbol") remember(`well-known:${key}`, value);
}

/** Only main may `adopt`, so names cannot clash. */
export function nameOfSymbol(symbol: symbol, adopt: boolean): string | undefined {
  const key = Symbol.keyFor(symbol);
  if (key !== undefined && !names.has(symbol)) return `for:${key}`;
  if (adopt && !names.has(symbol)) {
    remember(symbol.description === undefined ? `${names.size}` : `${names.size}:${symbol.description}`, symbol);
  }
  return names.get(symbol);
}

export function symbolNamed(name: string): symbol {
  const colon = name.indexOf(":");
  const description = colon < 0 ? undefined : name.slice(colon + 1);
  if (name.startsWith("for:")) return Symbol.for(description as string);
  return symbols.get(name) ?? remember(name, Symbol(description));
}
