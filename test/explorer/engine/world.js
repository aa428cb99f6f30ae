/** One arena, and an instance of a bundle's modules for each thread. It runs one scenario at a time. */
import { Blocks } from "./blocks.js";
import { THREADS } from "./limits.js";
import { Memory } from "./memory.js";
import { Run } from "./run.js";
import { snapshot } from "./snapshot.js";

const MAIN_THREAD = 1;
const EVERY_THREAD = Array.from({ length: THREADS - 1 }, (_, index) => index + 1);

export class World {
  memory = new Memory();
  /** By thread. */
  instances = [];
  name = "";
  /**
   * What the set-up leaves for the threads, and the `notes` that they leave for the check. A check may keep in
   * `outcomes` whether each one that it allows has come about.
   */
  shared = undefined;

  constructor(instantiate) {
    for (const thread of EVERY_THREAD) this.instances[thread] = instantiate(thread, this.memory);
    this.restoreBeginning = this.save(EVERY_THREAD);
  }

  /** By name. Each thread has its own copy of their functions. */
  get scenarios() {
    return this.instances[MAIN_THREAD].scenarios;
  }

  /** @returns A function that restores the arena and the modules of those threads. */
  save(threads) {
    const { memory } = this;
    const [words, blocks] = [memory.words.slice(), new Blocks().copyFrom(memory.blocks)];
    const restorers = threads.map((thread) => {
      const { variables, scenarios, builtIns } = this.instances[thread];
      return snapshot(variables, [memory.arena, scenarios, ...builtIns]);
    });
    return () => {
      memory.words.set(words);
      memory.blocks.copyFrom(blocks);
      for (const restore of restorers) restore();
    };
  }

  scenarioOn(thread) {
    return this.instances[thread].scenarios[this.name];
  }

  perform(part) {
    for (const [index, [thread]] of this.scenarioOn(MAIN_THREAD)[part].entries()) {
      this.scenarioOn(thread)[part][index][1](this.shared);
    }
  }

  setUp(name) {
    this.restoreBeginning();
    this.memory.ordering.contended.fill(0);
    this.name = name;
    this.shared = { notes: [], outcomes: new Map() };
    this.perform("setUp");
    const { threads, check } = this.scenarioOn(MAIN_THREAD);
    this.threads = Object.keys(threads).map(Number);
    this.notesOfSetUp = this.shared.notes.length;
    this.restoreStart = this.save([...new Set([...this.threads, ...check.map(([thread]) => thread)])]);
  }

  /** @returns What went wrong, or undefined. */
  check() {
    try {
      this.perform("check");
    } catch (error) {
      return error.message;
    }
  }

  run(schedule, search, trace) {
    this.restoreStart();
    this.shared.notes.length = this.notesOfSetUp;
    const bodies = this.threads.map((id) => [id, this.scenarioOn(id).threads[id].$resumable(this.shared)]);
    const run = new Run(this.memory, bodies, schedule, search, trace);
    run.execute();
    return { failure: run.isOver ? run.failure : this.check(), isComplete: !run.isOver };
  }
}
