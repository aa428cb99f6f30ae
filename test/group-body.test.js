import { chan, go, gosched, group, parallel, select, sleep } from "gosched";
import { Mutex, WaitGroup } from "gosched/sync";
import { failureOf, fromEveryCaller } from "./support/callers.js";

async function failSoon() {
  await sleep(5);
  throw new Error("child");
}

async function produce(jobs) {
  for (let i = 0; ; i++) await jobs.send(i);
}

const WAITS = [
  () => produce(chan(4)),
  async () => {
    for await (const _ of chan());
  },
  () => Promise.all([chan().recv(), chan().send(1)]),
  () => select({ never: chan() }),
  () => sleep(60_000),
  async () => {
    for (;;) await gosched();
  },
  async () => {
    await new Promise((resolve) => setTimeout(resolve, 30));
    await chan().send(1);
  },
  async () => {
    const pending = new WaitGroup();
    pending.add();
    await pending.wait();
  },
  () => {
    const mutex = new Mutex();
    return mutex.run(() => mutex.lock());
  },
  () => parallel([1], () => chan().recv()).toArray(),
  () => group((inner) => inner.go(() => chan().recv())),
];

fromEveryCaller("a child's error ends each kind of wait in the body", Array(WAITS.length).fill("child"), async () => {
  const failures = [];
  for (const wait of WAITS) failures.push(await failureOf(async () => await group((g) => wait(g.go(failSoon)))));
  return failures;
});

fromEveryCaller("so do a timeout and a signal", ["TimeoutError", "TimeoutError"], async () => [
  await failureOf(async () => await group(() => produce(chan()), { timeout: 5 })),
  await failureOf(async () => await group(() => produce(chan()), { signal: AbortSignal.timeout(5), timeout: 10_000 })),
]);

fromEveryCaller(
  "a catch cannot swallow it, and a finally runs to its end",
  ["child", "child", "cleaned up"],
  async () => {
    const [log, done] = [[], chan()];
    const listener = go(async () => done.recv(await sleep(40)));
    async function body(g) {
      g.go(failSoon);
      try {
        await chan()
          .recv()
          .catch((error) => log.push(error.message));
        await chan().recv();
      } finally {
        await sleep(1);
        await done.send("cleaned up");
      }
    }
    return [await failureOf(async () => await group(body)), ...log, await listener];
  },
);

fromEveryCaller("waits outside the body go on", ["child", 1, 2], async () => {
  const [before, during] = [chan(), chan()];
  const first = before.recv();
  const failure = failureOf(() => group((g) => produce(chan(), g.go(failSoon))));
  const second = during.recv();
  const message = await failure;
  await Promise.all([before.send(1), during.send(2)]);
  return [message, await first, await second];
});

fromEveryCaller("a select in the body can still choose the signal", ["child", "failed", "failed"], async () => {
  const keys = [];
  async function body(g) {
    g.go(failSoon);
    for (let i = 0; i < 2; i++) keys.push((await select({ failed: g.signal, never: chan() })).key);
  }
  return [await failureOf(async () => await group(body)), ...keys];
});
