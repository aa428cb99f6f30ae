import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { after, chan, go, select, sleep, trySelect } from "../dist/index.js";

const limit = { timeout: 15_000 };

/** A timer's callback runs on a goroutine's thread, but as native code, outside any goroutine. */
function inCallback(scenario) {
  return new Promise((resolve) => setTimeout(() => resolve(scenario())));
}

const callers = {
  main: (scenario) => scenario(),
  "a goroutine": (scenario) => go(scenario),
  "a native callback": (scenario) => go(inCallback, scenario),
};

function fromEveryCaller(name, expected, scenario) {
  describe(name, limit, () => {
    for (const [caller, start] of Object.entries(callers)) {
      test(`from ${caller}`, async () => assert.deepEqual(await start(scenario), expected));
    }
  });
}

async function codeOf(action) {
  try {
    await action();
    return "no error";
  } catch (error) {
    return error.code;
  }
}

async function drain(channel) {
  const values = [];
  for await (const value of channel) values.push(value);
  return values;
}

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
  const parked = [codeOf(() => channel.send({})), codeOf(() => select({ out: channel.sending({}) }))];
  channel.close();
  return Promise.all([
    ...parked,
    codeOf(async () => await channel.send(1)),
    codeOf(() => channel.trySend(1)),
    codeOf(async () => await select({ out: channel.sending(1) })),
    codeOf(() => trySelect({ out: channel.sending(1) })),
  ]);
});

fromEveryCaller("close wakes every receiver", Array(21).fill(undefined), async () => {
  const channel = chan();
  const receivers = [channel.recv(), ...range(20).map(() => go(async () => await channel.recv()))];
  await sleep(5);
  channel.close();
  return Promise.all(receivers);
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

fromEveryCaller("many producers and consumers lose and repeat nothing", Array(4).fill(range(1000)), async () => {
  async function produce(channel, from) {
    for (let i = from; i < from + 250; i++) await channel.send(i % 2 === 0 ? i : `${i}`);
  }
  const results = [];
  for (const capacity of [0, 1, 7, 2000]) {
    const channel = chan(capacity);
    const consumers = [drain(channel), go(drain, channel), go(drain, channel)];
    await Promise.all([produce(channel, 0), ...[250, 500, 750].map((from) => go(produce, channel, from))]);
    channel.close();
    results.push(
      (await Promise.all(consumers))
        .flat()
        .map(Number)
        .sort((a, b) => a - b),
    );
  }
  return results;
});

fromEveryCaller("a poll that races the close of a non-empty channel never misses", 0, async () => {
  let misses = 0;
  for (let i = 0; i < 300; i++) {
    const channel = chan(1);
    channel.trySend(1);
    const poll = go(() => trySelect({ channel }));
    channel.close();
    if ((await poll)?.value !== 1) misses++;
  }
  return misses;
});

fromEveryCaller("a poll never misses when one of two channels is always ready", 0, async () => {
  let misses = 0;
  for (let i = 0; i < 300; i++) {
    const [a, b] = [chan(1), chan(1)];
    a.trySend(1);
    const poll = go(() => trySelect({ a, b }));
    b.trySend(1);
    trySelect({ a });
    if ((await poll) === undefined) misses++;
  }
  return misses;
});

fromEveryCaller("select chooses evenly among ready cases", true, async () => {
  const [a, b] = [chan(), chan()];
  a.close();
  b.close();
  let firsts = 0;
  for (let i = 0; i < 10_000; i++) if ((await select({ a, b })).key === "a") firsts++;
  // Six standard deviations.
  return Math.abs(firsts - 5000) < 300;
});

fromEveryCaller(
  "select ignores disabled cases, and takes the earliest timer",
  [undefined, undefined, "soon"],
  async () => {
    const cases = { none: undefined, nil: null, idle: chan(), late: after(60_000) };
    return [trySelect({}), trySelect(cases), (await select({ ...cases, soon: after(2) })).key];
  },
);

fromEveryCaller("select never pairs with itself", ["timeout", 200], async () => {
  const channel = chan();
  const { key } = await select({ in: channel, out: channel.sending(0), timeout: after(5) });
  async function trade(id) {
    let fromOther = 0;
    for (let i = 0; i < 200; i++) {
      const result = await select({ in: channel, out: channel.sending(id) });
      if (result.key === "in" && result.value !== id) fromOther++;
    }
    return fromOther;
  }
  const other = go(trade, 1);
  return [key, (await trade(2)) + (await other)];
});

fromEveryCaller("a channel listed twice in a losing select still serves later waiters", ["other", 9], async () => {
  const [twice, other] = [chan(), chan()];
  const selected = select({ a: twice, b: twice, other });
  const later = twice.recv();
  await other.send(0);
  const { key } = await selected;
  await twice.send(9);
  return [key, await later];
});

fromEveryCaller("of two senders that race for one select, one wins and the other keeps its value", 200, async () => {
  const send = async (channel, value) => await channel.send(value);
  let intact = 0;
  for (let i = 0; i < 200; i++) {
    const channels = { a: chan(), b: chan() };
    const senders = [go(send, channels.a, "a"), go(send, channels.b, "b")];
    const { key, value } = await select(channels);
    const loser = key === "a" ? "b" : "a";
    if (value === key && (await channels[loser].recv()) === loser) intact++;
    await Promise.all(senders);
  }
  return intact;
});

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

fromEveryCaller("endless traffic does not hold up a timer", "fired", async () => {
  const [ball, stop] = [chan(), chan()];
  async function play() {
    while ((await select({ in: ball, out: ball.sending(0), stop })).key !== "stop");
  }
  const players = [go(play), go(play)];
  await sleep(20);
  stop.close();
  await Promise.all(players);
  return "fired";
});

fromEveryCaller("a select with a refused value does nothing", ["ERR_GO_UNSENDABLE", 0], async () => {
  const channel = chan(1);
  const code = await codeOf(() => select({ good: channel.sending(1), bad: channel.sending(new WeakMap()) }));
  return [code, channel.length];
});

fromEveryCaller("bad arguments", [...Array(13).fill("ERR_GO_ARGUMENT"), "ERR_GO_LIMIT"], () => {
  const actions = [
    ...[-1, 1.5, "1", Number.NaN, null].map((capacity) => () => chan(capacity)),
    ...[undefined, { a: 1 }, { a: Promise.resolve() }, { derived: go(() => 1).then() }].map(
      (cases) => async () => await select(cases),
    ),
    () => trySelect(null),
    () => after("5"),
    async () => await sleep(Number.NaN),
    () => sleep(),
    () => chan(2 ** 40),
  ];
  return Promise.all(actions.map(codeOf));
});
