// Scenarios from Go's tests of channels and select.
import { after, chan, go, select, sleep, trySelect } from "gosched";
import { fromEveryCaller } from "./support/callers.js";
import { atEveryProcCount } from "./support/procs.js";

async function drain(channel) {
  const values = [];
  for await (const value of channel) values.push(value);
  return values;
}

const range = (length) => Array.from({ length }, (_, i) => i);

atEveryProcCount(() => {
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

  fromEveryCaller("close wakes every receiver", Array(21).fill(undefined), async () => {
    const channel = chan();
    const receivers = [channel.recv(), ...range(20).map(() => go(async () => await channel.recv()))];
    await sleep(5);
    channel.close();
    return Promise.all(receivers);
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
    // 4.9 standard deviations, which chance exceeds once in a million runs.
    return Math.abs(firsts - 5000) <= 245;
  });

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
});
