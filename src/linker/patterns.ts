/**
 * Matching moves the `lastIndex` of a module-level /g or /y pattern, and a thread has one copy of that for all its
 * goroutines. So whenever another one reads the variable, the positions are swapped for its own, which start at 0.
 */

export const patternUsers = {
  /** The goroutine that the running code works for. */
  current: (): object | undefined => undefined,
};

const NOBODY = {};

class Positions {
  private user: object | undefined;
  private readonly saved = new WeakMap<object, number>();

  switchTo(user: object, pattern: RegExp): void {
    if (user === this.user) return;
    if (this.user !== undefined && pattern.lastIndex !== 0) this.saved.set(this.user, pattern.lastIndex);
    pattern.lastIndex = this.saved.get(user) ?? 0;
    this.saved.delete(user);
    this.user = user;
  }
}

const positions = new WeakMap<RegExp, Positions>();

/** @returns What to call before each use of `objects`, if there are such patterns among them. */
export function patternSwitcher(objects: unknown[]): (() => void) | undefined {
  const patterns = objects.filter((object) => object instanceof RegExp && (object.global || object.sticky)) as RegExp[];
  if (patterns.length === 0) return undefined;
  for (const pattern of patterns) if (!positions.has(pattern)) positions.set(pattern, new Positions());
  const states = patterns.map((pattern) => positions.get(pattern) as Positions);
  return () => {
    const user = patternUsers.current() ?? NOBODY;
    for (let i = 0; i < patterns.length; i++) states[i].switchTo(user, patterns[i]);
  };
}
