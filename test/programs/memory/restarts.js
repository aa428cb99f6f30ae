/** Prints how much of the arena is in use after each of two series of restarts. Needs --expose-gc. */
import { after, chan, configure, go, select, shutdown } from "gosched";
import { arenaBytesInUse } from "../../support/arena.js";

configure({ maxProcs: 1, maxThreads: 2 });

async function work() {
  const channel = chan(1);
  // A shape that is sent this often gets a lasting copy, as a select's keys do at once.
  for (let i = 0; i < 300; i++) {
    await channel.send({ first: i, second: "text" });
    await channel.recv();
  }
  return (await select({ channel, "too late 𝄞": after(1) })).key;
}

const sizes = [];
for (let series = 0; series < 2; series++) {
  for (let restart = 0; restart < 8; restart++) {
    if ((await go(work)) !== "too late 𝄞") throw new Error("The select gave another key");
    await shutdown();
  }
  sizes.push(await arenaBytesInUse());
}
console.log(JSON.stringify(sizes));
