/**
 * One run of a scenario under one schedule. A step is an access to the arena, or a thread's blocking or ending.
 *
 * Left alone, a thread runs until it blocks or ends, and the lowest that can run follows it. A wait times out when none
 * can. A schedule lists the departures from that: `[step, thread, step, thread, …]`.
 */
import { MOST_STEPS, PATIENT_MS, SUBSCRIPTIONS } from "./limits.js";

class Thread {
  hasEnded = false;
  /** It was stopped before an access, and could have gone on. */
  wasStopped = false;
  /** While it is blocked: the word that it waits on, and the step at which it began. */
  word = -1;
  value = 0;
  timeout = 0;
  since = 0;

  constructor(id, generator) {
    this.id = id;
    this.generator = generator;
  }

  get mayTimeOut() {
    return this.word >= 0 && this.timeout !== Number.POSITIVE_INFINITY;
  }

  get mayTimeOutEarly() {
    return this.word >= 0 && this.timeout < PATIENT_MS;
  }
}

export class Run {
  step = 0;
  /** The id of the running thread. */
  thread = 0;
  failure = undefined;
  /** It has failed, or the search has no more use for it. */
  isOver = false;
  current = undefined;
  /** How much of the schedule has been followed. */
  followed = 0;

  /** `search` is told of each choice beyond the schedule, and `trace` of everything. Either may be undefined. */
  constructor(memory, bodies, schedule, search, trace) {
    this.memory = memory;
    this.threads = bodies.map(([id, generator]) => new Thread(id, generator));
    this.schedule = schedule;
    this.search = search;
    this.trace = trace;
    this.departureStep = schedule.length === 0 ? 0 : schedule[0];
  }

  fail(message) {
    if (!this.isOver) this.failure = message;
    this.isOver = true;
  }

  noteContention(word) {
    if (this.search === undefined || this.isOver) return;
    this.search.noteContention(word);
    this.isOver = true;
  }

  block(word, value, timeout) {
    const { current } = this;
    current.word = word;
    current.value = value;
    current.timeout = timeout;
    current.since = this.step;
  }

  canRun({ hasEnded, word, value }) {
    return !hasEnded && (word < 0 || this.memory.words[word] !== value);
  }

  /** For the running thread, before each access. */
  mustStop(isSwitchPoint) {
    if (++this.step === this.departureStep) return true;
    if (this.step > MOST_STEPS) this.fail("The threads never come to rest");
    if (isSwitchPoint && this.departureStep === 0) this.offerChoices(this.current, true);
    return this.isOver;
  }

  /** Stopping a thread that could go on is a preemption, and so is a timeout that comes before it has to. */
  offerChoices(chosen, isRunning) {
    const { search } = this;
    if (search === undefined || this.isOver) return;
    if (search.hasSeen(this.memory.fingerprint.digest(isRunning ? chosen.id : 0))) {
      this.isOver = true;
      return;
    }
    for (const thread of this.threads) {
      if (thread === chosen) continue;
      if (this.canRun(thread)) search.branch(this.step, thread.id, isRunning ? 1 : 0);
      else if (thread.mayTimeOutEarly) search.branch(this.step, thread.id, 1);
    }
  }

  depart() {
    const id = this.schedule[this.followed + 1];
    const thread = this.threads.find((candidate) => candidate.id === id);
    this.followed += 2;
    this.departureStep = this.followed < this.schedule.length ? this.schedule[this.followed] : 0;
    if (this.departureStep === 0) this.search?.checkArrival();
    if (thread !== undefined && (this.canRun(thread) || thread.mayTimeOutEarly)) return thread;
    throw new Error(`Thread ${id} cannot run at step ${this.step}. The schedule is for other code.`);
  }

  /** For when no thread is running. */
  chooseNext() {
    if (++this.step === this.departureStep) return this.depart();
    let chosen = this.threads.find((thread) => this.canRun(thread));
    if (chosen === undefined) {
      for (const thread of this.threads) {
        if (thread.mayTimeOut && !(chosen?.since < thread.since)) chosen = thread;
      }
    }
    if (chosen !== undefined && this.departureStep === 0) this.offerChoices(chosen, false);
    return chosen;
  }

  advance(thread) {
    this.current = thread;
    this.thread = thread.id;
    // Starting and waking change a thread's state, though they read nothing.
    if (!thread.wasStopped) this.memory.fingerprint.observe(thread.id, -1);
    thread.word = -1;
    this.memory.isBlocked = false;
    try {
      thread.hasEnded = thread.generator.next().done;
    } catch (error) {
      this.fail(`Thread ${thread.id} threw ${error?.stack ?? error}`);
    }
    thread.wasStopped = !thread.hasEnded && thread.word < 0;
  }

  /** Afterwards `isOver` is false only if every thread has ended, or is idle in its event loop. */
  execute() {
    this.memory.begin(this);
    let thread = this.chooseNext();
    while (thread !== undefined && !this.isOver) {
      this.advance(thread);
      if (!this.isOver) thread = thread.wasStopped ? this.depart() : this.chooseNext();
    }
    this.memory.run = undefined;
    this.memory.isBlocked = false;
    if (this.departureStep !== 0 && !this.isOver)
      throw new Error("The run ended early. The schedule is for other code.");
    const stuck = this.threads.find(({ id, word }) => word >= 0 && word !== SUBSCRIPTIONS + id);
    if (stuck !== undefined && !this.isOver) this.fail(`Thread ${stuck.id} waits for ever on word ${stuck.word}`);
  }
}
