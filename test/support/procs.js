import { before, describe } from "node:test";
import { maxProcs } from "gosched";

export const PROC_COUNTS = [1, 2, 4, 16];

/** Declares the same tests for each number of Ps, in this process. */
export function atEveryProcCount(declare) {
  for (const procs of PROC_COUNTS) {
    describe(`on ${procs} Ps`, () => {
      before(() => maxProcs(procs));
      declare(procs);
    });
  }
}
