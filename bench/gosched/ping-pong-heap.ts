// Each side keeps a Map alive across its awaits, which pins it to its thread.

import { chan, go, type Receiver, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { record, type Tally, total } from "../common/tally.js";

async function returnBalls(ping: Receiver<number>, pong: Sender<number>): Promise<number> {
  const tally: Tally = new Map();
  for await (const ball of ping) {
    record(tally, ball);
    await pong.send(ball + 1);
  }
  return total(tally);
}

async function rally(rounds: number): Promise<number> {
  const ping = chan<number>();
  const pong = chan<number>();
  const partner = go(returnBalls, ping, pong);
  const tally: Tally = new Map();
  let ball = 0;
  for (let i = 0; i < rounds; i++) {
    await ping.send(ball);
    ball = (await pong.recv()) as number;
    record(tally, ball);
  }
  ping.close();
  return ball + total(tally) + (await partner);
}

report(await go(measure, rally, readArguments()));
