/** Main's side of a module-level variable: publishing its value, and publishing it again after a change. */
import type { GoError } from "../errors.ts";
import { allocate } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { add } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import type { Code, PackageExport } from "../values/code.ts";
import { release, retain } from "../values/handles.ts";
import type { Refusal } from "../values/refusal.ts";
import { isConstant } from "./constants.ts";
import { Edition, OVERTAKEN, Spoilt, UNINITIALISED } from "./edition.ts";
import { PerThreadSource } from "./per-thread-source.ts";
import { PublicationFlag } from "./publication.ts";

/** By address. */
const bindings = new Map<number, Binding>();

export function readOnMain(address: number): unknown {
  return bindings.get(address)?.read();
}

export class Binding {
  /** One word: the current publication, guarded by `Root.LinkLock`. */
  readonly address: number = allocate(1);
  readonly label: string;
  readonly read: () => unknown;
  readonly isOnlyCalled: boolean;
  /** The last walk that came by. */
  visitedIn = 0;
  /** What was published last. */
  value: unknown = UNINITIALISED;
  /** For a table that the compiler can vouch for. Once it has said no after a yes, it never says yes again. */
  isSealed: (() => boolean) | undefined;
  /** Threads read it between goroutines, where an error would have nobody to go to. */
  isReadByRuntime = false;
  private edition: Edition | undefined;
  /** Whether an error has been published in place of `edition`. */
  private isSpoilt = false;
  private reference: PackageExport | undefined;

  constructor(label: string, read: () => unknown, reference?: PackageExport, isOnlyCalled = false) {
    this.isOnlyCalled = isOnlyCalled;
    this.label = label;
    this.read = read;
    this.reference = reference;
    words[this.address] = 0;
    bindings.set(this.address, this);
  }

  /** From now on, each thread finds the value for itself. */
  referTo(reference: PackageExport | undefined): void {
    this.reference ??= reference;
  }

  /** The functions inside its published value. */
  get codes(): Code[] {
    return this.edition?.codes ?? [];
  }

  /** Whether a goroutine can have read a value from it. */
  get isReadable(): boolean {
    return this.edition !== undefined && !this.edition.publication.has(PublicationFlag.Refused);
  }

  get isWorthAuditing(): boolean {
    return this.isReadable && !this.isSpoilt && !this.isReadByRuntime && (this.edition as Edition).isMutable;
  }

  /** About how many microseconds it takes to find that it is current. */
  get cost(): number {
    return this.edition?.cost ?? 0;
  }

  readSafely(): unknown {
    if (this.reference) return this.reference;
    try {
      return this.read();
    } catch {
      return UNINITIALISED;
    }
  }

  hasSameValue(): boolean {
    return Object.is(this.readSafely(), this.value);
  }

  isCurrent(pass: number): boolean {
    return this.edition !== undefined && this.hasSameValue() && this.edition.isCurrent(pass, this.isSealed?.());
  }

  /** For a publication that no goroutine depends on: replacing it will not count as a change. */
  withdraw(): void {
    this.edition = undefined;
    this.visitedIn = 0;
  }

  reaches(object: object): boolean {
    return this.edition?.reaches(object) ?? false;
  }

  checkModules(): void {
    this.edition?.checkModules();
  }

  publish(pass: number): void {
    if (this.reference === undefined) this.referTo(PerThreadSource.trace(this.read, this.readSafely()));
    const value = this.readSafely();
    this.replace(value, pass, PerThreadSource.refusalOf(value));
  }

  /** For a change that no known reader forbids. Any other reader gets an error in place of the old value. */
  overtake(): void {
    this.replace(OVERTAKEN, 0);
  }

  /** For a change that was found too late to refuse. Its readers get `error`, and still keep it from being published. */
  spoil(error: GoError): void {
    if (this.isSpoilt || this.isReadByRuntime) return;
    this.isSpoilt = true;
    this.edition?.retire();
    this.show(new Edition(new Spoilt(error), this.label, 0));
  }

  private replace(value: unknown, pass: number, refusal?: Refusal): void {
    const superseded = this.edition;
    this.edition = new Edition(refusal ?? value, this.label, pass, this.isSealed?.());
    superseded?.retire();
    // A goroutine can hand main a constant itself, which is an alias that no code of main shows.
    if (Object(value) === value && isConstant(value as object)) this.isSealed = undefined;
    this.value = value;
    this.isSpoilt = false;
    this.show(this.edition);
  }

  private show({ publication }: Edition): void {
    const previous = words[this.address];
    retain(publication.address);
    lock(Root.LinkLock);
    words[this.address] = publication.address;
    unlock(Root.LinkLock);
    if (previous === 0) return;
    release(previous);
    add(Root.LinkEpoch, 1);
  }
}
