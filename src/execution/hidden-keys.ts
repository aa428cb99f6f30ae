/** Compiled code reads a few symbols of gosched's from whatever it calls or writes to. The program must not see them. */

function isHidden(key: unknown): boolean {
  return typeof key === "symbol" && (key.description?.startsWith("gosched.") ?? false);
}

/** For what `Reflect.ownKeys`, `Object.getOwnPropertySymbols` and `Object.getOwnPropertyDescriptors` give. */
export function withoutHiddenKeys(found: PropertyKey[] | object): object {
  if (Array.isArray(found)) return found.some(isHidden) ? found.filter((key) => !isHidden(key)) : found;
  for (const key of Object.getOwnPropertySymbols(found)) if (isHidden(key)) Reflect.deleteProperty(found, key);
  return found;
}

type Handler = ProxyHandler<object>;

/** Looks up each trap when it is needed, and calls it on the program's own handler, as a proxy would. */
class Shield {
  readonly handler: Handler;

  constructor(handler: Handler) {
    this.handler = handler;
  }

  get(target: object, key: string | symbol, receiver: unknown): unknown {
    if (isHidden(key)) return Reflect.get(target, key);
    const trap = this.handler.get;
    return trap == null ? Reflect.get(target, key, receiver) : trap.call(this.handler, target, key, receiver);
  }

  static {
    for (const name of Object.getOwnPropertyNames(Reflect).filter((name) => name !== "get")) {
      Object.defineProperty(Shield.prototype, name, {
        get(this: Shield): unknown {
          const trap: unknown = Reflect.get(this.handler, name);
          return typeof trap === "function" ? trap.bind(this.handler) : trap;
        },
      });
    }
  }
}

/** For the handler of a proxy. A `get` trap that counts, makes up or refuses unknown keys would trip over ours. */
export function shielded(handler: unknown): unknown {
  return typeof handler === "object" && handler !== null && "get" in handler ? new Shield(handler as Handler) : handler;
}
