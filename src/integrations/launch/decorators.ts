/** What TypeScript's `experimentalDecorators` are lowered to calls of. */

type Decorator = (target: object, key?: PropertyKey, detail?: unknown) => object | undefined;

/** The last argument is null for a method or an accessor, and undefined for a field. A class has no key. */
export function decorate(list: (Decorator | undefined)[], target: object, key?: PropertyKey, kind?: null): unknown {
  const innermostFirst = list.filter((decorator) => decorator !== undefined).reverse();
  if (key === undefined) return innermostFirst.reduce((type, decorator) => decorator(type) || type, target);
  let descriptor = kind === null ? Object.getOwnPropertyDescriptor(target, key) : undefined;
  for (const decorator of innermostFirst) descriptor = decorator(target, key, descriptor) || descriptor;
  if (descriptor !== undefined) Object.defineProperty(target, key, descriptor);
  return descriptor;
}

export function decorateParam(index: number, decorator: Decorator): Decorator {
  return (target, key) => void decorator(target, key, index);
}

/** Does nothing unless the program has loaded `reflect-metadata`. */
export function decorateMetadata(key: string, value: unknown): Decorator | undefined {
  return (Reflect as { metadata?(key: string, value: unknown): Decorator }).metadata?.(key, value);
}
