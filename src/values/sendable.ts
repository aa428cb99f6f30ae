/** Teaching the runtime to copy a class that it cannot see into. */
import { badArgument } from "../arguments.ts";
import { onMain } from "../memory/arena.ts";
import { type Code, Tag } from "./code.ts";
import { addCodec, type Codec, type Registration } from "./codecs.ts";
import { encode } from "./encode.ts";

/** The functions of the codecs that main has registered. */
const codes: Code[] = [];

export function sendable<T, Wire>(type: abstract new (...args: never[]) => T, codec: Codec<T, Wire>): void {
  if (typeof type !== "function" || typeof type.prototype !== "object" || type.prototype === Object.prototype)
    throw badArgument("sendable() takes a class first", type);
  if (typeof codec?.encode !== "function" || typeof codec.decode !== "function")
    throw badArgument("sendable() takes a codec second: { encode(value), decode(wire) }", codec);
  const registration = [type, codec] as Registration;
  const payload = encode(registration, (key) => `the ${key === "0" ? "class" : "codec"} passed to sendable()`);
  addCodec(encode(type.name, "a name"), payload, registration);
  if (onMain) codes.push(...[codec.encode, codec.decode].flatMap((fn) => Tag.codeOf(fn) ?? []));
}

/** For each goroutine that main starts, since any may run a codec, which may read module-level data. */
export function linkCodecs(): void {
  for (let i = 0; i < codes.length; i++) codes[i].link();
}
