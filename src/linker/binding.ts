/** Main's side of a module-level variable: publishing its value, and publishing it again after a change. */
import { GoError } from "../errors.ts";
import { allocate } from "../memory/allocator.ts";
import { onMain, words } from "../memory/arena.ts";
import { add } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { type Code, PackageExport, Tag } from "../values/code.ts";
import { encode, type Place, type Publishing, useConstantLocator } from "../values/encode.ts";
import { release, retain } from "../values/handles.ts";
import { findNewConstants, isConstant, looksConstant, noteConstants } from "./constants.ts";
import { exportOf } from "./packages.ts";
import { copiedConstants, Publication, PublicationFlag } from "./publication.ts";
import { Shadow } from "./shadow.ts";

const UNINITIALISED = Symbol("uninitialised");

/** Main's record of one publication. */
class Edition {
  readonly publication: Publication;
  readonly codes: Code[];
  private readonly shadow: Shadow;
  /** Editions whose objects this one refers to. */
  private readonly sources = new Set<Edition>();
  private checkedIn: number;
  private current = true;

  constructor(value: unknown, label: string, pass: number) {
    this.checkedIn = pass;
    findNewConstants();
    noteConstants(value);
    const publishing: Publishing = {
      locate: (object) => this.borrow(object, pass),
      objects: [],
      codes: new Set(),
      isThreadLocal: false,
    };
    this.publication = this.publish(value, label, publishing);
    this.codes = [...new Set([...publishing.codes, ...[...this.sources].flatMap((source) => source.codes)])];
    this.shadow = new Shadow(publishing.objects);
    if (this.publication.has(PublicationFlag.Refused)) return;
    for (const [index, object] of publishing.objects.entries()) homes.set(object, [this, index]);
  }

  private borrow(object: object, pass: number): [Publication, number] | undefined {
    const home = homes.get(object);
    if (!home?.[0].isCurrent(pass)) return undefined;
    this.sources.add(home[0]);
    return [home[0].publication, home[1]];
  }

  /** A value that cannot cross is an error only for a goroutine that really reads it. */
  private publish(value: unknown, label: string, publishing: Publishing): Publication {
    try {
      if (value === UNINITIALISED) {
        throw new GoError(
          "ERR_GO_CAPTURE",
          `A goroutine read ${label}, which had no value yet when it was started. Declare it before the go().`,
        );
      }
      if (value instanceof PackageExport && value.isThreadLocal) {
        return Publication.create(
          encode([value.url, value.path], label),
          PublicationFlag.ThreadLocal | PublicationFlag.Import,
        );
      }
      const isOwn = Object(value) !== value || value instanceof PackageExport || Tag.codeOf(value as object);
      const payload = encode(isOwn ? value : (exportOf(value as object) ?? value), label, publishing);
      const isThreadLocal =
        publishing.isThreadLocal ||
        [...this.sources].some((source) => source.publication.has(PublicationFlag.ThreadLocal));
      return Publication.create(payload, isThreadLocal ? PublicationFlag.ThreadLocal : 0, publishing.objects);
    } catch (error) {
      if (!(error instanceof GoError)) throw error;
      const code = error.code === "ERR_GO_LIMIT" ? error.code : "ERR_GO_CAPTURE";
      return Publication.create(encode([code, error.message], label), PublicationFlag.Refused);
    }
  }

  isCurrent(pass: number): boolean {
    if (this.current && this.checkedIn !== pass) {
      this.checkedIn = pass;
      this.current = this.shadow.isUnchanged();
      for (const source of this.sources) this.current &&= source.isCurrent(pass);
    }
    return this.current;
  }
}

/** Where each published object went, so that two variables that share it still share it on other threads. */
const homes = new WeakMap<object, [Edition, number]>();

/** Negative, so as not to meet the number of a walk. */
let lastPass = 0;
let lastMessage = 0;

function publishConstant(value: object, message: number): Place | undefined {
  if (!looksConstant(value)) return undefined;
  if (lastMessage !== message) {
    lastMessage = message;
    findNewConstants();
  }
  if (!isConstant(value)) return undefined;
  const pass = --lastPass;
  if (!homes.get(value)?.[0].isCurrent(pass)) new Edition(value, "a module-level constant", pass);
  const home = homes.get(value);
  if (!home?.[0].isCurrent(pass)) return undefined;
  for (const code of home[0].codes) code.link();
  return [home[0].publication, home[1]];
}

useConstantLocator(onMain ? publishConstant : (value) => copiedConstants.get(value));

export class Binding {
  /** One word: the current publication, guarded by `Root.LinkLock`. */
  readonly address: number = allocate(1);
  readonly label: string;
  readonly read: () => unknown;
  /** The last walk that came by. */
  visitedIn = 0;
  /** What was published last. */
  value: unknown = UNINITIALISED;
  private edition: Edition | undefined;
  private readonly reference: PackageExport | undefined;

  constructor(label: string, read: () => unknown, reference?: PackageExport) {
    this.label = label;
    this.read = read;
    this.reference = reference;
    words[this.address] = 0;
  }

  /** The functions inside its published value. */
  get codes(): Code[] {
    return this.edition?.codes ?? [];
  }

  /** Whether a goroutine can have read a value from it. */
  get isReadable(): boolean {
    return this.edition !== undefined && !this.edition.publication.has(PublicationFlag.Refused);
  }

  private readSafely(): unknown {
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
    return this.edition !== undefined && this.hasSameValue() && this.edition.isCurrent(pass);
  }

  publish(pass: number): void {
    const value = this.readSafely();
    this.edition = new Edition(value, this.label, pass);
    this.value = value;
    const previous = words[this.address];
    retain(this.edition.publication.address);
    lock(Root.LinkLock);
    words[this.address] = this.edition.publication.address;
    unlock(Root.LinkLock);
    if (previous === 0) return;
    release(previous);
    add(Root.LinkEpoch, 1);
  }
}
