/** The arena as the rewritten code sees it: sequentially consistent, with one thread running at a time. */
import { Blocks } from "./blocks.js";
import { Fingerprint } from "./fingerprint.js";
import { ARENA_WORDS, MOST_STEPS, PATIENT_MS, SUBSCRIPTIONS, THREADS } from "./limits.js";
import { Ordering } from "./ordering.js";
import { callers } from "./trace.js";

/** The names of the arena's views, as src/memory/arena.ts exports them. */
export const VIEWS = ["words", "halves", "bytes", "floats"];
const FLOATS = 3;

/** A thread that fails the same compare-and-set this often, while nothing is written, is waiting for another. */
const FUTILE_TRIES = 4;
/** From the start of one run to the next. This ends a loop in a set-up, a check or a callback, where steps do not count. */
const MOST_TOUCHES = 20 * MOST_STEPS;

function wordOf(view, index) {
  return view === FLOATS ? 2 * index : index >> view;
}

export class Memory {
  arena = new ArrayBuffer(4 * ARENA_WORDS);
  words = new Int32Array(this.arena);
  views = [this.words, new Uint16Array(this.arena), new Uint8Array(this.arena), new Float64Array(this.arena)];
  blocks = new Blocks();
  ordering = new Ordering();
  fingerprint = new Fingerprint();
  /** The Run in progress. There is none while a scenario is set up or checked. */
  run = undefined;
  /** Set by an operation after which its thread must stop. */
  isBlocked = false;
  inAllocator = new Uint8Array(THREADS);
  futileWord = 0;
  futileTries = 0;
  touchesLeft = MOST_TOUCHES;

  begin(run) {
    this.run = run;
    this.touchesLeft = MOST_TOUCHES;
    this.futileTries = 0;
    this.inAllocator.fill(0);
    this.ordering.beginRun();
    this.fingerprint.reset();
  }

  /** The code under test could catch an error that was thrown at it. */
  fail(message) {
    if (this.run === undefined) throw new Error(message);
    this.run.fail(message);
  }

  isSwitchPoint(view, index) {
    const { contended } = this.ordering;
    const word = wordOf(view, index);
    return contended[word] === 1 || (view === FLOATS && contended[word + 1] === 1);
  }

  mustStop(view, index) {
    return this.run.mustStop(this.isSwitchPoint(view, index));
  }

  rush(view, index) {
    if (this.run === undefined || !this.isSwitchPoint(view, index)) return;
    this.fail(`The explorer cannot stop in a getter or a built-in's callback, as it must in ${callers().join(" < ")}`);
  }

  forbidBlocking() {
    if (this.isBlocked) this.fail("A thread waits where the explorer cannot stop it");
  }

  touch(word, isWrite) {
    if (this.touchesLeft-- < 0) throw new Error("Code that the explorer cannot stop has no end");
    const { run, ordering, fingerprint } = this;
    const thread = run === undefined ? 0 : run.thread;
    if (!(word >= 0 && word < ARENA_WORDS)) this.fail(`Word ${word} is outside the arena`);
    if (this.blocks.isForbidden(word) && this.inAllocator[thread] === 0)
      this.fail(`Word ${word} is used after its block was freed`);
    if (run === undefined) return;
    run.trace?.access(thread, word, isWrite, this.words[word]);
    fingerprint.observe(thread, isWrite ? word : this.words[word]);
    if (ordering.contended[word] === 1) fingerprint.observe(thread, ordering.synchronise(thread, word, isWrite));
    else if (!ordering.isOrdered(thread, word, isWrite)) run.noteContention(word);
  }

  read(view, index) {
    const word = wordOf(view, index);
    this.touch(word, false);
    if (view === 0) return this.words[index];
    if (view === FLOATS) this.touch(word + 1, false);
    return this.views[view][index];
  }

  write(view, index, value) {
    const { words } = this;
    const word = wordOf(view, index);
    const [first, second] = [words[word], words[word + 1]];
    if (view === 0) words[index] = value;
    else this.views[view][index] = value;
    this.wrote(word, first);
    if (view === FLOATS) this.wrote(word + 1, second);
    return value;
  }

  wrote(word, before) {
    this.futileTries = 0;
    this.fingerprint.change(word, before, this.words[word]);
    this.touch(word, true);
  }

  load(word) {
    return this.read(0, word);
  }

  store(word, value) {
    return this.write(0, word, value);
  }

  exchange(word, value) {
    const before = this.load(word);
    this.store(word, value);
    return before;
  }

  add(word, amount) {
    return this.exchange(word, this.words[word] + amount);
  }

  compareExchange(word, expected, value) {
    if (this.words[word] === (expected | 0)) return this.exchange(word, value);
    this.futileTries = word === this.futileWord ? this.futileTries + 1 : 1;
    this.futileWord = word;
    if (this.futileTries >= FUTILE_TRIES) this.wait(word, this.words[word], PATIENT_MS);
    return this.load(word);
  }

  /** It ends once the word differs. The runtime's waits all have timeouts, so none depends on a notification. */
  wait(word, value, ms = Number.POSITIVE_INFINITY) {
    if (this.load(word) !== value) return;
    this.futileTries = 0;
    if (this.run === undefined && ms === Number.POSITIVE_INFINITY) this.fail(`Word ${word} is waited on for ever`);
    this.run?.block(word, value, ms);
    this.isBlocked = this.run !== undefined;
  }

  /** The first half of `waitAsync`, which does depend on one. */
  subscribe(word, value, thread) {
    if (this.load(word) !== value) return false;
    this.setSubscription(thread, word);
    return true;
  }

  notify(word) {
    this.touch(word, true);
    for (let thread = 1; thread < THREADS; thread++) {
      if (this.words[SUBSCRIPTIONS + thread] === word) this.setSubscription(thread, 0);
    }
  }

  setSubscription(thread, word) {
    this.fingerprint.change(SUBSCRIPTIONS + thread, this.words[SUBSCRIPTIONS + thread], word);
    this.words[SUBSCRIPTIONS + thread] = word;
  }

  enterAllocator() {
    this.inAllocator[this.run?.thread ?? 0] = 1;
  }

  allocated(block, size) {
    this.inAllocator[this.run?.thread ?? 0] = 0;
    if (this.blocks.isInUse(block)) this.fail(`Block ${block} is allocated twice`);
    this.blocks.add(block, size);
  }

  freed(block, size, isPool) {
    this.inAllocator[this.run?.thread ?? 0] = 0;
    if (!this.blocks.isInUse(block)) this.fail(`Block ${block} is freed twice`);
    this.blocks.remove(block, size, isPool);
  }
}
