/** Every schedule of a scenario with at most so many preemptions, depth first. */

const SEEN_BITS = 22;
/** A state, and the preemptions that were left there. A state that is forgotten is only explored again. */
const seenStates = new Float64Array(2 ** SEEN_BITS);
const seenBudgets = new Int32Array(2 ** SEEN_BITS);
/** Budgets count from here, so that a new search need not clear the table. */
let generation = 0;
const BUDGETS = 128;

class Search {
  pending = [];
  current = undefined;
  hasFoundContention = false;

  constructor(world, bound) {
    this.world = world;
    this.pending.push({ schedule: [], budget: bound });
    generation += BUDGETS;
  }

  hasSeen(state) {
    const index = state & (2 ** SEEN_BITS - 1);
    const budget = generation + this.current.budget;
    if (seenStates[index] === state && seenBudgets[index] >= budget) return true;
    seenStates[index] = state;
    seenBudgets[index] = budget;
    return false;
  }

  branch(step, thread, cost) {
    const { schedule, budget } = this.current;
    if (cost > budget) return;
    const state = this.world.memory.fingerprint.digest(0);
    this.pending.push({ schedule: [...schedule, step, thread], budget: budget - cost, state });
  }

  /** For a run at its last departure. Digests depend on which words are contended. */
  checkArrival() {
    if (this.hasFoundContention || this.world.memory.fingerprint.digest(0) === this.current.state) return;
    throw new Error("The same schedule has run differently. Some state is not restored between runs.");
  }

  /** The search goes on, to find more such words, but will have to be repeated. */
  noteContention(word) {
    this.world.memory.ordering.contended[word] = 1;
    this.hasFoundContention = true;
    this.pending.push(this.current);
    generation += BUDGETS;
  }

  /** Stops at the first failure. */
  exhaust() {
    const result = { schedules: 0, completed: 0, failure: undefined, schedule: undefined };
    while (this.pending.length > 0 && result.failure === undefined) {
      this.current = this.pending.pop();
      const { failure, isComplete } = this.world.run(this.current.schedule, this);
      result.schedules++;
      if (isComplete) result.completed++;
      result.failure = failure;
      result.schedule = this.current.schedule;
    }
    return result;
  }
}

/**
 * Raises the bound one by one, so that a failure has few preemptions, and ends with a search that finds no new
 * contended word.
 * @returns For the last search: its bound, how many schedules it ran, and how many of them to the end. The others were
 * cut short in a state that it had seen. With a `failure`, `schedule` leads to it.
 */
export function explore(world, mostPreemptions) {
  for (let bound = 0; ; ) {
    const search = new Search(world, bound);
    const result = search.exhaust();
    if (result.failure !== undefined) return { ...result, bound };
    if (search.hasFoundContention) continue;
    if (bound++ === mostPreemptions) return { ...result, bound: mostPreemptions };
  }
}
