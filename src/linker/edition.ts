/** Main's record of each publication, and of where every published object went. */
import { GoError } from "../errors.ts";
import { onMain } from "../memory/arena.ts";
import { now } from "../scheduler/clock.ts";
import { type Code, PackageExport, Tag } from "../values/code.ts";
import { encode, type Place, type Publishing, useConstantLocator } from "../values/encode.ts";
import { describeRefusal, Refusal } from "../values/refusal.ts";
import { freePayload } from "../values/wire.ts";
import { findNewConstants, isConstant, looksConstant, noteConstants } from "./constants.ts";
import { exportOf } from "./packages.ts";
import { PerThreadSource } from "./per-thread-source.ts";
import { copiedConstants, Publication, PublicationFlag } from "./publication.ts";
import { prepareModule } from "./setups.ts";
import { Shadow } from "./shadow.ts";

export const UNINITIALISED: unique symbol = Symbol("uninitialised");
/** In place of a value that main has replaced, and has not been asked for since. */
export const OVERTAKEN: unique symbol = Symbol("overtaken");

/** From this size on, comparisons are timed. */
const LARGE = 10_000;
const WARN_AT_MS = 2000;

const LIVE_OBJECT_FIXES =
  "For a module-level object that cannot be copied: give each thread its own with perThread(() => …), " +
  'or start its module with "use per-thread"; or use the one real object inside go.main(() => …).';

/**
 * Two variables that share an object must share it on other threads too. So its copy is used again for as long as any
 * edition that reaches it is current, even after the rest of the publication that holds it has changed.
 */
const homes = new WeakMap<object, { place: Place; editions: Edition[] }>();

export function wasPublished(object: object): boolean {
  return homes.has(object);
}

function placeOf(object: object, pass: number): Place | undefined {
  const home = homes.get(object);
  return home?.editions.some((edition) => edition.isCurrent(pass)) ? home.place : undefined;
}

function newPublishing(locate: Publishing["locate"]): Publishing {
  return { locate, objects: [], codes: new Set(), modules: new Set(), isThreadLocal: false };
}

/** In place of a value that main has changed under its readers. */
export class Spoilt {
  readonly error: GoError;

  constructor(error: GoError) {
    this.error = error;
  }
}

function isExplained(value: unknown): boolean {
  return value === UNINITIALISED || value === OVERTAKEN || value instanceof Refusal || value instanceof Spoilt;
}

export class Edition {
  readonly publication: Publication;
  readonly codes: Code[];
  private readonly modules: string[];
  /** Of all that the value reaches, wherever that was published. Undefined once this is out of date. */
  private shadow: Shadow | undefined;
  /** Of the value itself, and of its buffer, which `shadow` leaves out. */
  private table: Shadow | undefined;
  /** Whether the table was sealed when it was last seen to be unchanged. */
  private wasSealed: boolean;
  private checkedIn: number;
  private readonly label: string;
  private msCompared = 0;

  constructor(value: unknown, label: string, pass: number, isSealed = false) {
    this.checkedIn = pass;
    this.wasSealed = isSealed;
    this.label = label;
    findNewConstants();
    noteConstants(value);
    const whole = newPublishing(() => undefined);
    this.publication = this.publish(value, label, whole, pass);
    this.modules = [...whole.modules];
    const bodies = this.modules.flatMap((url) => PerThreadSource.at(url)?.body ?? []);
    for (const body of bodies) body.register();
    this.codes = [...whole.codes, ...bodies];
    const own = [value, ArrayBuffer.isView(value) && value.buffer];
    this.table = new Shadow(whole.objects.filter((object) => own.includes(object)));
    this.shadow = new Shadow(whole.objects.filter((object) => !own.includes(object)));
  }

  /** A value that cannot cross is an error only for a goroutine that really reads it. */
  private publish(value: unknown, label: string, whole: Publishing, pass: number): Publication {
    try {
      if (value === UNINITIALISED) {
        throw new GoError(
          "ERR_GO_CAPTURE",
          `A goroutine read ${label}, which had no value yet when it was started. Declare it before the go().`,
        );
      }
      if (value === OVERTAKEN) {
        throw new GoError(
          "ERR_GO_CAPTURE",
          `A goroutine read ${label}, which main has changed since the function that reads it was handed over. ` +
            "Pass the value along with the function, or hand the function over again after the change.",
        );
      }
      if (value instanceof Spoilt) throw value.error;
      if (value instanceof Refusal) throw describeRefusal(label, [], value);
      if (value instanceof PackageExport && value.isThreadLocal) {
        whole.modules.add(value.url);
        return Publication.create(
          encode([value.url, value.path], label),
          PublicationFlag.ThreadLocal | PublicationFlag.Import,
        );
      }
      const isOwn = Object(value) !== value || value instanceof PackageExport || Tag.codeOf(value as object);
      return this.copy(isOwn ? value : (exportOf(value as object) ?? value), label, whole, pass);
    } catch (error) {
      if (!(error instanceof GoError)) throw error;
      const code = error.code === "ERR_GO_LIMIT" ? error.code : "ERR_GO_CAPTURE";
      const message =
        isExplained(value) || code === "ERR_GO_LIMIT" ? error.message : `${error.message} ${LIVE_OBJECT_FIXES}`;
      return Publication.create(encode([code, message], label), PublicationFlag.Refused);
    }
  }

  /** The first copy finds all that the value reaches. If some of that has a place already, a second refers to it. */
  private copy(value: unknown, label: string, whole: Publishing, pass: number): Publication {
    let payload = encode(value, label, whole);
    const borrowed = whole.objects.filter((object) => placeOf(object, pass) !== undefined);
    const own = borrowed.length === 0 ? whole : newPublishing((object) => placeOf(object, pass));
    if (own !== whole) {
      freePayload(payload);
      payload = encode(value, label, own);
    }
    const isThreadLocal = whole.isThreadLocal || [...whole.codes].some((code) => code.isPerThread);
    const publication = Publication.create(payload, isThreadLocal ? PublicationFlag.ThreadLocal : 0, own.objects);
    for (const object of borrowed) {
      const home = homes.get(object);
      if (home) home.editions = [this, ...home.editions.filter((edition) => edition.shadow !== undefined)];
    }
    const editions = [this];
    for (const [index, object] of own.objects.entries()) homes.set(object, { place: [publication, index], editions });
    return publication;
  }

  isCurrent(pass: number, isSealed = false): boolean {
    const { table, shadow } = this;
    if (table === undefined || shadow === undefined) return false;
    if (this.checkedIn === pass) return true;
    if (!((isSealed && this.wasSealed) || this.compare(table)) || !this.compare(shadow)) this.retire();
    this.checkedIn = pass;
    this.wasSealed = isSealed;
    return this.shadow !== undefined;
  }

  /** Whether it has parts that could change. */
  get isMutable(): boolean {
    return !(this.table?.isEmpty && this.shadow?.isEmpty);
  }

  /** About how many microseconds a comparison takes. */
  get cost(): number {
    return (this.wasSealed ? 0 : (this.table?.cost ?? 0)) + (this.shadow?.cost ?? 0);
  }

  /** The cost is easy to overlook, since it is spread over many calls. */
  private compare(shadow: Shadow): boolean {
    if (shadow.size < LARGE) return shadow.isUnchanged();
    const start = now();
    const isUnchanged = shadow.isUnchanged();
    const ms = now() - start;
    if (this.msCompared < WARN_AT_MS && this.msCompared + ms >= WARN_AT_MS) {
      process.emitWarning(
        `A go() that reaches ${this.label} takes ${ms.toFixed(1)} ms to check that main has not changed it. ` +
          "To skip that, freeze its arrays and objects, keep its numbers in a shared() array, or build it with perThread().",
        { code: "GO_SLOW_CAPTURE" },
      );
    }
    this.msCompared += ms;
    return isUnchanged;
  }

  reaches(object: object): boolean {
    return homes.get(object)?.editions.includes(this) ?? false;
  }

  checkModules(): void {
    for (const url of this.modules) prepareModule(url);
  }

  retire(): void {
    this.table = this.shadow = undefined;
  }
}

/** Negative, so as not to meet the number of a walk. */
let lastPass = 0;

export function newPass(): number {
  return --lastPass;
}

let lastMessage = 0;

function publishConstant(value: object, message: number): Place | undefined {
  if (!looksConstant(value)) return undefined;
  if (lastMessage !== message) {
    lastMessage = message;
    findNewConstants();
  }
  if (!isConstant(value)) return undefined;
  const pass = newPass();
  // An edition of its own keeps the constant in one place, whatever happens to the data that holds it.
  let edition = constantEditions.get(value);
  if (!edition?.isCurrent(pass)) {
    edition = new Edition(value, "a module-level constant", pass);
    constantEditions.set(value, edition);
  }
  const place = placeOf(value, pass);
  if (place === undefined) return undefined;
  edition.checkModules();
  for (const code of edition.codes) code.link();
  return place;
}

const constantEditions = new WeakMap<object, Edition>();

useConstantLocator(onMain ? publishConstant : (value) => copiedConstants.get(value));
