import { GoError } from "../errors.ts";

/** For objects that describe work without starting it. Awaiting one would otherwise do nothing, silently. */
export function refuseAwait(type: { prototype: object }, message: string): void {
  // biome-ignore lint/suspicious/noThenProperty: this is how an await is noticed
  Object.defineProperty(type.prototype, "then", {
    value(): never {
      throw new GoError("ERR_GO_ARGUMENT", message);
    },
  });
}
