import { after, chan, go, select, sleep, ticker, trySelect } from "gosched";
import { failureOf, fromEveryCaller } from "./support/callers.js";

const range = (length) => Array.from({ length }, (_, i) => i);

fromEveryCaller("a buffer is first in, first out", [[true, true, false], 2, 2, "a", "b", 0], async () => {
  const channel = chan(2);
  const sent = ["a", "b", "c"].map((value) => channel.trySend(value));
  return [sent, channel.length, channel.capacity, await channel.recv(), await channel.recv(), channel.length];
});

fromEveryCaller("an unbuffered send waits for its receiver", [false, "receiving", "sent", 1], async () => {
  const channel = chan();
  const events = [channel.trySend(0)];
  const sent = channel.send(1).then(() => events.push("sent"));
  await sleep(5);
  events.push("receiving");
  const value = await channel.recv();
  await sent;
  return [...events, value];
});

fromEveryCaller("waiters are served in order", [range(5), range(5)], async () => {
  const channel = chan(2);
  const receives = range(5).map(() => channel.recv());
  for (const i of range(5)) await channel.send(i);
  const sends = range(5).map((i) => channel.send(i));
  const received = [];
  for (const _ of sends) received.push(await channel.recv());
  await Promise.all(sends);
  return [await Promise.all(receives), received];
});

fromEveryCaller(
  "a closed channel drains, and then says so",
  [
    { value: undefined, done: false },
    1,
    { value: undefined, done: true },
    undefined,
    { key: "channel", ok: false, value: undefined },
  ],
  async () => {
    const channel = chan(2);
    await channel.send(undefined);
    await channel.send(1);
    channel.close();
    channel.close();
    return [
      await channel.next(),
      await channel.recv(),
      await channel.next(),
      await channel.recv(),
      await select({ channel }),
    ];
  },
);

fromEveryCaller("every kind of send fails on a closed channel", Array(6).fill("ERR_GO_CLOSED"), async () => {
  const channel = chan();
  const parked = [failureOf(() => channel.send({})), failureOf(() => select({ out: channel.sending({}) }))];
  channel.close();
  return Promise.all([
    ...parked,
    failureOf(async () => await channel.send(1)),
    failureOf(() => channel.trySend(1)),
    failureOf(async () => await select({ out: channel.sending(1) })),
    failureOf(() => trySelect({ out: channel.sending(1) })),
  ]);
});

fromEveryCaller("leaving a loop leaves the channel open", [1, 2], async () => {
  const channel = chan(1);
  await channel.send(1);
  let first;
  for await (first of channel) break;
  await channel.send(2);
  return [first, await channel.recv()];
});

fromEveryCaller("a message is a copy, and a channel in it is the same channel", [1, true, 2], async () => {
  const requests = chan(1);
  const request = { n: 1, reply: chan() };
  await requests.send(request);
  request.n = 5;
  const server = go(async () => {
    const received = await requests.recv();
    await received.reply.send(received.n * 2);
    return received;
  });
  const answer = await request.reply.recv();
  const { n, reply } = await server;
  return [n, reply === request.reply, answer];
});

fromEveryCaller(
  "select ignores disabled cases, and takes the earliest timer",
  [undefined, undefined, "soon"],
  async () => {
    const cases = { none: undefined, nil: null, idle: chan(), late: after(60_000) };
    return [trySelect({}), trySelect(cases), (await select({ ...cases, soon: after(2) })).key];
  },
);

fromEveryCaller("a timeout that races a send loses no message", range(100), async () => {
  const channel = chan();
  const sender = go(async () => {
    for (let i = 0; i < 100; i++) {
      await sleep(i % 2);
      await channel.send(i);
    }
  });
  const received = [];
  while (received.length < 100) {
    const { key, value } = await select({ channel, timeout: after(1) });
    if (key === "channel") received.push(value);
  }
  await sender;
  return received;
});

fromEveryCaller("a select with a refused value does nothing", ["ERR_GO_UNSENDABLE", 0], async () => {
  const channel = chan(1);
  const code = await failureOf(() => select({ good: channel.sending(1), bad: channel.sending(new WeakMap()) }));
  return [code, channel.length];
});

fromEveryCaller("bad arguments", [...Array(18).fill("ERR_GO_ARGUMENT"), "ERR_GO_LIMIT"], () => {
  const actions = [
    ...[-1, 1.5, "1", Number.NaN, null].map((capacity) => () => chan(capacity)),
    ...[undefined, { a: 1 }, { a: Promise.resolve() }, { derived: go(() => 1).then() }].map(
      (cases) => async () => await select(cases),
    ),
    () => trySelect(null),
    () => after("5"),
    async () => await sleep(Number.NaN),
    () => sleep(),
    () => ticker(0),
    async () => await after(1),
    async () => await chan().sending(1),
    () => go.with({ timeoutMs: 1 }),
    () => ticker("5"),
    () => chan(2 ** 40),
  ];
  return Promise.all(actions.map(failureOf));
});

fromEveryCaller(
  "after close(error), receivers get the buffer and then the error",
  [1, 2, ...Array(5).fill("broken")],
  async () => {
    const channel = chan(2);
    await channel.send(1);
    await channel.send(2);
    channel.close(new Error("broken"));
    channel.close(new Error("too late"));
    const seen = [];
    const receives = [
      async () => {
        for await (const value of channel) seen.push(value);
      },
      async () => await channel.recv(),
      async () => await channel.next(),
      async () => await select({ channel }),
      () => trySelect({ channel }),
    ];
    for (const receive of receives) seen.push(await failureOf(receive));
    return seen;
  },
);

fromEveryCaller(
  "close(error) reaches those that wait already",
  ["broken", "broken", "broken", "ERR_GO_CLOSED"],
  async () => {
    const [empty, full] = [chan(), chan()];
    const waits = [
      failureOf(() => empty.recv()),
      go(failureOf, async () => await empty.recv()),
      go(failureOf, async () => await select({ empty, never: chan() })),
      go(failureOf, async () => await full.send(1)),
    ];
    await sleep(20);
    for (const channel of [empty, full]) channel.close(new Error("broken"));
    return Promise.all(waits);
  },
);

fromEveryCaller("select chooses evenly between a closed channel and a full one", true, async () => {
  const [closed, full] = [chan(), chan(1)];
  closed.close();
  let wins = 0;
  for (let i = 0; i < 4000; i++) {
    full.trySend(i);
    if ((await select({ closed, full })).key === "full") wins++;
  }
  return Math.abs(wins - 2000) < 200;
});

fromEveryCaller("a select may have any number of computed keys", 3000, async () => {
  const channel = chan();
  go(async () => {
    for (let i = 0; i < 3000; i++) await channel.send(`key ${i}`);
  });
  let matches = 0;
  for (let i = 0; i < 3000; i++) {
    const { key, value } = await select({ [`key ${i}`]: channel });
    if (key === value) matches++;
  }
  return matches;
});

fromEveryCaller("a ticker is never early, holds one tick, and keeps its phase", [false, true, 1, 0, true], async () => {
  const start = Date.now();
  const ticks = ticker(100);
  const wasEarly = ticks.length > 0 && Date.now() - start < 99;
  const first = await ticks.recv();
  const receivedAt = Date.now();
  await sleep(310);
  const held = ticks.length;
  const second = (await ticks.next()).value;
  const third = (await select({ ticks })).value;
  ticks.stop();
  const phase = (third - first + 50) % 100;
  return [
    wasEarly,
    receivedAt - start >= 99,
    held,
    ticks.length,
    second - receivedAt < 150 && third - second > 250 && Math.abs(phase - 50) < 4,
  ];
});

fromEveryCaller("a signal ends a wait for a ticker", ["stop", "stop"], async () => {
  const [ticks, controller] = [ticker(1e7), new AbortController()];
  const options = { signal: controller.signal };
  const waits = [ticks.recv(options), ticks.next(options)];
  controller.abort(new Error("stop"));
  ticks.stop();
  return await Promise.all(waits.map((wait) => failureOf(() => wait)));
});

fromEveryCaller("receivers share a ticker's ticks, and none follows stop", [12, "timeout"], async () => {
  const [ticks, seen] = [ticker(3), chan(100)];
  async function listen() {
    for await (const tick of ticks) await seen.send(tick);
  }
  const listeners = [go(listen), go(listen), go(listen)];
  const times = new Set();
  for (let i = 0; i < 12; i++) times.add(await seen.recv());
  ticks.stop();
  const { key } = await select({ ticks, timeout: after(20) });
  for (const listener of listeners) listener.cancel();
  await Promise.allSettled(listeners);
  return [times.size, key];
});
