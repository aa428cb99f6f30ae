/**
 * Bugs to plant in the explorer's copy of the source, one at a time. Each names the scenario that must catch it, and
 * what that must report. See build/edits.js for the form of an edit.
 */

/** In place of an atomic's name: a plain read and then a plain write, or for the last, only the write. */
const TORN_EXCHANGE = "((at, value) => { const old = words[at]; words[at] = value; return old; })(";
const TORN_ADD = "((at, amount) => { const old = words[at]; words[at] = old + amount; return old; })(";
const BLIND_SET = "((at, _expected, value) => { words[at] = value; return true; })(";

const ONCE = /goroutines that came out/;
const OUTCOME = /The outcome is/;

function bug(description, scenario, symptom, file, within, find, put) {
  return { description, scenario, symptom, edit: { file, within, find, put } };
}

// biome-ignore format: one bug has two lines: what it is and how it shows, and then the edit
export const BUGS = [
  bug("the owner advances the head with a plain write", "ring: put, get and steal from 2", ONCE,
    "scheduler/ring.ts", "popRing", "compareAndSet(", BLIND_SET),
  bug("a thief reads slots after it has advanced the head", "ring: put, get and steal from 4", ONCE,
    "scheduler/ring.ts", "grabHalf", /(for \(let i.*;)\s+(if \(compareAndSet.*\)) (return \w+;)/, "$2 { $1 $3 }"),
  bug("an overflow ignores a thief", "ring: put, get and steal from 4", ONCE,
    "scheduler/ring.ts", "overflow", "compareAndSet(", BLIND_SET),
  bug("the test for an empty queue reads the tail once", "ring: a queue that is never empty never looks empty", /has work/,
    "scheduler/ring.ts", "hasQueuedWork", /load\(p \+ P.Control\) === \w+/, "true"),
  bug("runnext is taken without an atomic", "ring: runnext is displaced, taken and stolen", ONCE,
    "scheduler/search.ts", "takeNext", "exchange(", TORN_EXCHANGE),
  bug("a P is taken in the middle of a push", "ring: the ring changes hands while its owner puts and gets", /has the P/,
    "scheduler/ring.ts", "changeOwner", "& TAIL_MASK", "& (TAIL_MASK | CLAIMED)"),
  bug("an M stops spinning without a last look", "wake-up: work arrives as the only M goes to sleep", OUTCOME,
    "scheduler/idle.ts", "stopSpinning", "recheck();", ""),
  bug("an M goes to sleep without a last look at its inbox", "wake-up: mail for a pinned goroutine arrives as its M goes to sleep", OUTCOME,
    "scheduler/idle.ts", "goToSleep", /load\(self \+ Thread.Inbox\)/, "0"),
  bug("the monitor raises the flag before it takes the P", "retake: an M finds out that its P is gone", /does not know/,
    "scheduler/monitor.ts", "retake", /(if \(!idleProcessor.*)\s+(.*forceFlag.*)/, "$2 $1"),
  bug("the monitor takes the heir of an M that has moved on", "retake: an heir is taken, published or rescued", /./,
    "scheduler/heir.ts", "rescueHeir", /isStuck \?/, "true ?"),
  bug("a canceller does not look again under the lock", "cancel: a receiver", /./,
    "execution/unpark.ts", "leaveList", /&& isOurs/, ""),
  bug("a child does not claim its parent, which may be cancelled", "cancel: a parent that awaits its child", /./,
    "execution/ending.ts", "finish", "exchange(", TORN_EXCHANGE),
  bug("wakers claim a select without an atomic", "select: two senders race for one select, which prefers its first case", /./,
    "scheduler/wait-list.ts", "claimOwner", "exchange(", TORN_EXCHANGE),
  bug("a select locks its channels in the order of its cases", "select: two selects meet on two channels, named in opposite orders", /never come to rest/,
    "primitives/select-wait.ts", "Selection", /sortDistinct\(/, "("),
  bug("a channel is marked closed after its waiters are taken and its lock is released", "channel: close against send and receive, with no buffer", OUTCOME,
    "execution/waitable.ts", "markClosed", /(words\[\w+ \+ Channel.Closed\] = 1;)([\s\S]*unlock\(.*)/, "$2 $1"),
  bug("a revoker does not look whether the favourite is inside", "bias: the favourite against a revoker", /Increments/,
    "memory/lock.ts", "revoke", /load\(inside\)/, "0"),
  bug("the favourite looks at the lock before it says that it is inside", "bias: the favourite against a revoker", /Increments/,
    "memory/biased-lock.ts", "enter", /(words\[.*Inside\] = address;)\s+(if \(.*\)) return;/, "$2 { $1 return; }"),
  bug("a reference is released without an atomic", "handles: three threads drop a channel that is in use", /leaked/,
    "values/handles.ts", "release", "add(", TORN_ADD),
  bug("the count is read again after a release", "handles: three threads drop a channel that is in use", /freed/,
    "values/handles.ts", "release", "add(", "((at, amount) => (add(at, amount), words[at] - amount))("),
  bug("a channel is freed while a canceller looks at it", "cancel: a receiver, whose channel is collected", /freed/,
    "execution/waitable.ts", "orphanWaiters", /\block\(.*([\s\S]*)unlock\(.*/, "$1"),
];
