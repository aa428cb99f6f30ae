// Runs one workload in ten rounds, and prints the memory in use after each. Arguments: its name, and the size of a round.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { chan, configure, go, group, shared, transfer } from "gosched";
import { Cond, Mutex, Once, RWMutex, Semaphore, WaitGroup } from "gosched/sync";

const MB = 2 ** 20;
/** For what a small record holds, so that it shows if the record is never freed. */
const padding = () => "x".repeat(MB / 2);

function forceCollection() {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
}

async function answer(reply, n) {
  await reply.send(n);
}

async function consume(messages, sizeOf) {
  let total = 0;
  for await (const message of messages) total += sizeOf(message);
  return total;
}

/** Sends `total` bytes, in messages of the sizes that `sizeAt` gives. */
async function stream(total, sizeAt) {
  const messages = chan(8);
  const received = go(consume, messages, (message) => message.length);
  const bytes = Buffer.alloc(16 * MB, "a");
  for (let left = total, n = 0; left > 0; n++) {
    const size = Math.min(sizeAt(n), left);
    await messages.send(n % 2 ? bytes.subarray(0, size) : bytes.toString("latin1", 0, size));
    left -= size;
  }
  messages.close();
  return await received;
}

/** Counts the calls of `step` that give their argument back. */
async function repeat(count, step) {
  let answered = 0;
  for (let n = 0; n < count; n++) if ((await step(n)) === n) answered++;
  return answered;
}

/** Each returns its argument, by counting what arrived. */
const workloads = {
  async goroutines(count) {
    let answered = 0;
    for (let n = 0; n < count; n++) {
      const reply = chan();
      go(answer, reply, n);
      if ((await reply.recv()) === n) answered++;
    }
    return answered;
  },

  async replies(count) {
    const requests = chan(16);
    go(async () => {
      for await (const { n, reply } of requests) {
        if (n === 0) await go(forceCollection);
        await reply.send({ n });
      }
    });
    const ask = async (n) => {
      const reply = chan(1);
      await requests.send({ n, reply });
      return (await reply.recv()).n;
    };
    let answered = 0;
    for (let n = 0; n < count; n++) if ((await ask(n)) === n) answered++;
    requests.close();
    return answered;
  },

  tasks: (count) =>
    repeat(count, (n) => {
      const task = go((n) => ({ n, padding: padding() }), n);
      return go(async (other) => (await other).n, task);
    }),

  signals: (count) =>
    repeat(count, async (n) => {
      const controller = new AbortController();
      const { signal } = controller;
      const wasAborted = await go((signal) => signal.aborted, signal);
      if (n % 2) controller.abort({ padding: padding() });
      return await go((signal, n) => (signal.aborted === (n % 2 === 1) ? n : -1), signal, wasAborted ? -1 : n);
    }),

  locks: (count) =>
    repeat(count, (n) => {
      const mutex = new Mutex();
      const others = [new RWMutex(), new Semaphore(1), new WaitGroup(), new Once(), new Cond(mutex)];
      return go((lock, _others, n) => lock.run(() => n), mutex, others, n);
    }),

  /** The error of a child's sibling ends each group, and stays in its signal. */
  groups: (count) =>
    repeat(count, (n) => {
      const fail = (n) => Promise.reject({ n, padding: padding() });
      const body = (g) => void g.go((start, n) => void start(fail, n), g.go, n);
      return group(body, { limit: 2 }).catch((error) => error.n);
    }),

  payloads: (bytes) => stream(bytes, () => MB),

  /** From one byte to 16 MB, evenly by magnitude. */
  varied: (bytes) => stream(bytes, (n) => Math.ceil(2 ** (24 * ((n * Math.SQRT2) % 1)))),

  async abandoned(bytes) {
    const message = Buffer.alloc(MB, "a");
    for (let left = bytes; left > 0; left -= MB)
      await chan(1).send(left % (2 * MB) ? message : transfer(Buffer.from(message)));
    return bytes;
  },

  async arrays(bytes) {
    let seen = 0;
    for (let left = bytes; left > 0; left -= MB) {
      const array = shared(Uint8Array, MB).fill(1);
      seen += left % (2 * MB) ? array.length : await go((view) => view.length * view[9], array);
    }
    return seen;
  },
};

// A busy machine makes the pool grow at any time, and each thread that warms up adds 30 MB, which would look like a leak.
// So the one spare that the limit allows is kept blocked, and the work stays on two threads.
configure({ maxProcs: 2, maxThreads: 3 });
const [isOver, hasStarted] = [shared(Int32Array, 1), chan(1)];
const spare = go.blocking(() => {
  hasStarted.trySend(true);
  Atomics.wait(isOver, 0, 0);
});
await hasStarted.recv();

const [name, size] = [process.argv[2], Number(process.argv[3])];
const rounds = [];
for (let round = 0; round < 10; round++) {
  const done = await go(workloads[name], size);
  rounds.push({ done, rssMb: Math.round(process.memoryUsage.rss() / MB) });
}
Atomics.store(isOver, 0, 1);
Atomics.notify(isOver, 0);
await spare;
console.log(JSON.stringify(rounds));
