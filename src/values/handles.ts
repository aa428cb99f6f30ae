/**
 * Records that several threads share, and that nobody frees by hand. One reference is held by each slot or payload
 * that names the record, and one by each thread's wrapper until it is collected. A thread has at most one live
 * wrapper per record, so `===` works.
 */
import { allocateOrCollect, Headroom } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { add } from "../memory/atomics.ts";
import { Counted, HandleKind } from "../memory/layout.ts";
import { type Member, Wrappers } from "./wrappers.ts";

export class Handle implements Member {
  declare readonly address: number;
  declare cohort: unknown;

  constructor(address: number) {
    this.address = address;
    this.cohort = undefined;
  }

  /** Its fields mean nothing to a log, and its cohort holds it in a cycle. */
  toJSON(): string {
    return `[${this.constructor.name}]`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toJSON();
  }
}

/** `instanceof` throws for a revoked Proxy, which is for the encoder to refuse. */
export function isHandle(value: unknown): value is Handle {
  try {
    return value instanceof Handle;
  } catch {
    return false;
  }
}

interface HandleType {
  /** Makes this thread's wrapper. */
  open(address: number): object;
  destroy(address: number): void;
  /** For wrappers that cannot extend Handle, such as AbortSignals: the record of `value`, made on first need. */
  addressOf?(value: object): number | undefined;
}

const types: HandleType[] = [];

export const wrappers: Wrappers = new Wrappers(release);

export function defineHandleType(kind: HandleKind, type: HandleType): void {
  types[kind] = type;
}

/** For an object or function that cannot be copied, in case it can be shared. */
export function addressOfShareable(value: object): number | undefined {
  for (const type of types) {
    const address = type?.addressOf?.(value);
    if (address !== undefined) return address;
  }
  return undefined;
}

/** The caller owns the one reference, and passes it to `track`. */
export function newRecord(kind: HandleKind, size: number): number {
  const address = allocateOrCollect(size, Headroom.Traffic);
  words[address + Counted.References] = 1;
  words[address + Counted.Kind] = kind;
  return address;
}

export function retain(address: number): void {
  add(address + Counted.References, 1);
}

/** Destroying one record can release others, in a chain of any length, so this must not recurse. */
const dying: number[] = [];

export function release(address: number): void {
  if (add(address + Counted.References, -1) !== 1 || dying.push(address) > 1) return;
  for (const record of dying) types[words[record + Counted.Kind]].destroy(record);
  dying.length = 0;
}

/** Ties one reference to the life of `wrapper`. */
export function track<T extends object>(address: number, wrapper: T): T {
  const isSmall = wrapper instanceof Handle && words[address + Counted.Kind] !== HandleKind.Publication;
  if (isSmall) wrappers.addToCohort(address, wrapper);
  else wrappers.addAlone(address, wrapper);
  return wrapper;
}

/** The caller holds a reference, and keeps it. */
export function wrapperOf(address: number): object {
  return wrappers.recent(address) ?? wrappers.find(address) ?? openWrapper(address);
}

function openWrapper(address: number): object {
  const wrapper = types[words[address + Counted.Kind]].open(address);
  retain(address);
  return track(address, wrapper);
}
