/**
 * How the explorer's copy of the source differs from what ships. An edit is `{ file, within?, find, put }`: `find` is a
 * string or a pattern, which must occur exactly once in the file, or in the function that `within` names.
 */
import { PATIENT_MS } from "../engine/limits.js";
import { VIEWS } from "../engine/memory.js";

function constant(file, name, value) {
  return { file, find: new RegExp(`(?<=const ${name}\\b[^=]*= )[^;]+`), put: `${value}` };
}

function appended(file, text) {
  return { file, find: /$/, put: `\n${text}` };
}

const capacities = [
  constant("memory/layout.ts", "RING_SIZE", 4),
  constant("memory/layout.ts", "MAX_PROCS", 4),
  constant("memory/layout.ts", "MAX_THREADS", 4),
  constant("memory/layout.ts", "MAX_UNITS", 128),
  constant("memory/layout.ts", "MAX_SITES", 16),
  constant("memory/layout.ts", "HEAP_START", 2 ** 13),
  constant("memory/biased-lock.ts", "STREAK_TO_BIAS", 2),
  constant("memory/pages.ts", "PAGE_BITS", 8),
  constant("scheduler/shared-queues.ts", "CHUNK", 4),
  constant("execution/frames.ts", "RECENT_BITS", 2),
  constant("values/strings.ts", "PLACE_BITS", 1),
  constant("values/shapes.ts", "BUCKETS", 2),
  constant("values/wrappers.ts", "CACHE_BITS", 2),
  constant("values/wrappers.ts", "PAGE_BITS", 6),
];

/** Looking again at a word that has not changed adds no outcome. */
const patience = [
  constant("memory/lock.ts", "SPINS", 1),
  constant("memory/lock.ts", "NAP_MS", PATIENT_MS),
  constant("scheduler/idle.ts", "QUICK_LOOKS", 0),
  constant("scheduler/idle.ts", "NAPS", 2),
];

/** So that no other variable can be mistaken for a view of the arena. */
const viewNames = VIEWS.map((view) => ({
  file: "memory/arena.ts",
  find: `export const ${view}:`,
  put: `export { $${view} as ${view} };\nconst $${view}:`,
}));

/** Tells the memory which blocks are in use. A free writes the whole block, so that it races with any late access. */
const blockTracking = [
  { file: "memory/allocator.ts", find: "export function allocateIn(", put: "function allocateUnseen(" },
  { file: "memory/allocator.ts", find: "export function freeIn(", put: "function freeUnseen(" },
  appended(
    "memory/allocator.ts",
    `export function allocateIn(sizeClass) {
      MEMORY.enterAllocator();
      const block = allocateUnseen(sizeClass);
      MEMORY.allocated(block, SIZES[sizeClass]);
      return block;
    }
    export function freeIn(block, sizeClass) {
      const isPool = sizeClass < FIRST_SIZE_CLASS;
      if (!isPool) for (let i = 0; i < SIZES[sizeClass]; i++) words[block + i] = 0x7badf00d;
      MEMORY.enterAllocator();
      freeUnseen(block, sizeClass);
      MEMORY.freed(block, SIZES[sizeClass], isPool);
    }`,
  ),
];

const privateFunctions = [
  appended("host/machine-thread.ts", "export { onInterruptRequest, schedule };"),
  appended("host/main-thread.ts", "export { sleep };"),
  appended("host/deadlock.ts", "export { onBeforeExit };"),
  appended("scheduler/monitor.ts", "export { retake };"),
];

/** The monitor's instance would watch the real process's workers. */
const noExitWatch = { file: "host/forced-exit.ts", find: /^if \(thisThread === MONITOR_THREAD\)/m, put: "if (false)" };

/** No scenario that runs main's loop has a deadlock. */
const noDeadlock = {
  file: "host/deadlock.ts",
  within: "onBeforeExit",
  find: "reportDeadlock(",
  put: 'MEMORY.fail("Main sees a deadlock", ',
};

export const EDITS = [
  noExitWatch,
  noDeadlock,
  ...capacities,
  ...patience,
  ...viewNames,
  ...blockTracking,
  ...privateFunctions,
];

/** @returns Where the top-level function or class of that name starts and ends. */
function rangeOf(source, name) {
  const match = new RegExp(`^(export )?(function|class) ${name}\\b[^]*?^}$`, "m").exec(source);
  return match === null ? [0, 0] : [match.index, match.index + match[0].length];
}

export function applyEdit(source, { file, within, find, put }) {
  const [start, end] = within === undefined ? [0, source.length] : rangeOf(source, within);
  let matches = 0;
  const edited = source
    .slice(start, end)
    .replaceAll(find.source ? new RegExp(find, `${find.flags}g`) : find, (...groups) => {
      matches++;
      return put.replace(/\$(\d)/g, (_, index) => groups[index]);
    });
  if (matches === 1) return source.slice(0, start) + edited + source.slice(end);
  const place = within === undefined ? `src/${file}` : `${within} of src/${file}`;
  throw new Error(`The explorer expects ${find} once in ${place}, and finds it ${matches} times. Update its edit.`);
}
