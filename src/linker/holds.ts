/** Keeps a module-level variable as it is, while a goroutine can read it. */
import { types } from "node:util";
import { GoError } from "../errors.ts";
import { goroutineRecords } from "../memory/allocator.ts";
import { onMain, words } from "../memory/arena.ts";
import { G } from "../memory/layout.ts";
import { liveGoroutines } from "../scheduler/metrics.ts";
import { deliverMail } from "../scheduler/ready.ts";
import { hasMail } from "../scheduler/threads.ts";
import { Auditor } from "./audits.ts";
import type { Binding } from "./binding.ts";
import { newPass, wasPublished } from "./edition.ts";
import type { SourceUnit } from "./source-unit.ts";
import { Unit } from "./unit.ts";

/** Units with goroutines that main has started. One whose goroutines have all ended leaves at the next search. */
const inUse = new Set<SourceUnit>();
/** Units that crossed in a message. Any goroutine may have one. */
const sent = new Set<SourceUnit>();
const published = new Set<Binding>();
const NONE: readonly SourceUnit[] = [];
let linkedLately: readonly SourceUnit[] | undefined;
/** Goes up whenever running goroutines may have come to reach more. */
let epoch = 0;
/** How many of main's goroutines hold units. */
let tasks = 0;

/** Whether any published value has parts that main could change. */
let hasMutableData = false;

/**
 * Spawns with no `await` between them. Once the first has compared a large value, it has a reader, so a change is
 * an error whenever it is found. The later spawns share one comparison, before any of their tasks can settle.
 */
class Burst {
  readonly compared = new Set<Binding>();
  readonly trusted = new Set<Binding>();
  readonly onChange: ((error: GoError) => void)[] = [];
}

/** From this many microseconds on, a comparison costs far more than a spawn. */
const SLOW = 10;

let burst: Burst | undefined;
/** The large values that the present spawn has reached, if it can fail later on. */
let largeLately: Binding[] | undefined;
const NO_BINDINGS: Binding[] = [];
let hasTrusted = false;

/** Starts to note the units that cross, so that a spawn can hold them until its goroutine ends. */
export function noteLinks(canFailLater = false): void {
  linkedLately = NONE;
  largeLately = canFailLater ? NO_BINDINGS : undefined;
  hasTrusted = false;
}

/** While this holds, tasks must not settle. */
export function isInBurst(): boolean {
  return burst !== undefined;
}

/** Whether the last spawn skipped a comparison, and so has to call `ifFoundChanged`. */
export function startedOnTrust(): boolean {
  return hasTrusted;
}

export function ifFoundChanged(fail: (error: GoError) => void): void {
  burst?.onChange.push(fail);
}

function extendBurst(large: Binding[]): void {
  if (burst === undefined) Promise.resolve().then(endBurst);
  burst ??= new Burst();
  for (const binding of large) burst.compared.add(binding);
}

function endBurst(): void {
  if (burst === undefined) return;
  const { trusted, onChange } = burst;
  burst = undefined;
  const found = withdrawChanged(trusted);
  if (found !== undefined) for (const fail of onChange) fail(changeError("has changed", found));
}

/** Brings a binding's publication up to date, for a crossing that reaches it. */
export function refresh(binding: Binding, pass: number): void {
  if (burst?.compared.has(binding) && largeLately !== undefined && binding.hasSameValue()) {
    burst.trusted.add(binding);
    hasTrusted = true;
  } else {
    if (!binding.isCurrent(pass)) republish(binding, pass);
    if (largeLately !== undefined && binding.cost >= SLOW) largeLately = [...largeLately, binding];
  }
  binding.checkModules();
}

export function noteLink(units: readonly SourceUnit[]): void {
  if (hasMutableData) auditor.watch();
  if (linkedLately !== undefined) linkedLately = linkedLately === NONE ? units : [...linkedLately, ...units];
  else for (const unit of units) sent.add(unit);
}

export function holdLinks(): readonly SourceUnit[] {
  const linked = linkedLately ?? NONE;
  if (largeLately !== undefined && largeLately.length > 0) extendBurst(largeLately);
  linkedLately = largeLately = undefined;
  if (linked.length > 0) tasks++;
  for (const unit of linked) holdForGood(unit);
  return linked;
}

/** Or until `releaseLinks`. */
export function holdForGood(unit: SourceUnit): void {
  if (unit.users++ > 0) return;
  inUse.add(unit);
  epoch++;
}

export function releaseLinks(linked: readonly SourceUnit[]): void {
  if (linked.length > 0) tasks--;
  for (const unit of linked) unit.users--;
}

/** How many records the last search for descendants looked at. */
let recordsSearched = 0;

/** The functions in which all live goroutines started, if any of those has no task on main. */
function unitsOfDescendants(): SourceUnit[] {
  recordsSearched = 0;
  if (liveGoroutines() <= (hasMail() ? 0 : tasks)) return [];
  const ids = new Set<number>();
  for (const g of goroutineRecords()) {
    recordsSearched++;
    if (words[g + G.Code] !== 0) ids.add(words[g + G.Code]);
  }
  return [...ids].map((id) => Unit.at(id) as SourceUnit);
}

function readers(): Set<SourceUnit> {
  for (const unit of inUse) if (unit.users === 0) inUse.delete(unit);
  return new Set([...inUse, ...unitsOfDescendants()]);
}

type Reading = [SourceUnit, Binding];

function findReader(matches: (binding: Binding) => boolean): Reading | undefined {
  for (const unit of readers()) {
    const binding = unit.reached().find((binding) => binding.isReadable && matches(binding));
    if (binding !== undefined) return [unit, binding];
  }
  return undefined;
}

function changeError(verb: string, [reader, binding]: Reading): GoError {
  return new GoError(
    "ERR_GO_CAPTURE",
    `Main ${verb} ${binding.label}, while a goroutine that reads it is still running in ${reader.label}. ` +
      "Pass the value as an argument, or wait for that goroutine before changing it. " +
      "To signal a running goroutine, use a channel or a shared() array.",
  );
}

/** @returns One of those that have changed under a known reader. */
function withdrawChanged(bindings: Iterable<Binding>): Reading | undefined {
  const pass = newPass();
  let last: Reading | undefined;
  for (const binding of bindings) {
    if (binding.isCurrent(pass)) continue;
    const found = findReader((other) => other === binding);
    if (found !== undefined) binding.spoil(changeError("has changed", found));
    else if (binding.isWorthAuditing) binding.overtake();
    last = found ?? last;
  }
  return last;
}

const auditor = new Auditor((budget) => {
  const running = readers();
  const reached = running.size === 0 ? [] : [...running, ...sent].flatMap((unit) => unit.reached());
  const mutable = new Set(reached.filter((binding) => binding.isWorthAuditing));
  budget.spend([...mutable].reduce((sum, { cost }) => sum + cost, 4 + reached.length / 2 + recordsSearched / 50));
  withdrawChanged(mutable);
  return running.size > 0;
});

/** Before main does something that a goroutine may be waiting for, and may take as a sign that data is ready. */
export function beforeSignal(): void {
  if (onMain) auditor.beforeSignal();
}

/** For changes that no assignment to a variable shows, such as those inside an object. */
function republish(binding: Binding, pass: number): void {
  const found = binding.isReadable ? findReader((other) => other === binding) : undefined;
  if (found !== undefined) throw changeError("has changed", found);
  binding.publish(pass);
  hasMutableData ||= binding.isWorthAuditing;
  published.add(binding);
  epoch++;
}

/** For main, when it cannot wait for its event loop to tell it which goroutines have ended. @returns Whether any may have. */
export function hearOfEnds(): boolean {
  if (!hasMail()) return false;
  // A task that started on trust must be checked before it settles.
  endBurst();
  deliverMail();
  return true;
}

function refuseIfRead(verb: string, matches: (binding: Binding) => boolean): void {
  let found = findReader(matches);
  // The reader may have ended, unknown to main.
  if (found !== undefined && hearOfEnds()) found = findReader(matches);
  if (found !== undefined) throw changeError(verb, found);
}

/** For each published object, the epoch in which no goroutine reached it. */
const clearances = new WeakMap<object, number>();

/** A method of any other object may do anything, and what it changes is noticed at the next crossing. */
function changesCopy(target: object, byMethod: boolean): boolean {
  if (ArrayBuffer.isView(target)) return !types.isSharedArrayBuffer(target.buffer);
  return byMethod ? [Array, Map, Set, Date].some((type) => target instanceof type) : !types.isRegExp(target);
}

function checkPublished(target: object, byMethod: boolean): void {
  if (!wasPublished(target) || clearances.get(target) === epoch || !changesCopy(target, byMethod)) return;
  refuseIfRead("tried to change", (binding) => binding.reaches(target));
  clearances.set(target, epoch);
}

/** Before main changes an object that it has reached through a module-level variable. */
export function checkChange(target: unknown, byMethod: boolean): void {
  if (tasks > 0) checkPublished(target as object, byMethod);
}

/** Compiled code on main asks this before it assigns to one module-level variable. */
export class AssignmentGuard {
  private clearedIn = 0;

  get mayHaveReaders(): boolean {
    return this.clearedIn !== epoch;
  }

  check(current: unknown, next: unknown, assign: (value: unknown) => void): void {
    if (Object.is(current, next)) return;
    // A trial shows which bindings are this variable, through any chain of imports and re-exports.
    const follows = (binding: Binding): boolean => {
      if (!Object.is(binding.value, current) || !binding.hasSameValue()) return false;
      assign(next);
      const hasFollowed = !binding.hasSameValue();
      assign(current);
      return hasFollowed;
    };
    const followers = [...published].filter((binding) => binding.isReadable && follows(binding));
    const isFollower = (binding: Binding): boolean => followers.includes(binding);
    if (followers.length > 0) refuseIfRead("tried to assign to", isFollower);
    // A function that went over a channel, or as an argument to a goroutine's child, leaves no trace of who has it.
    for (const binding of followers) binding.overtake();
    this.clearedIn = epoch;
  }
}
