import { chan, go, type Receiver, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

async function returnBalls(ping: Receiver<number>, pong: Sender<number>): Promise<void> {
  for await (const ball of ping) await pong.send(ball + 1);
}

async function rally(rounds: number): Promise<number> {
  const ping = chan<number>();
  const pong = chan<number>();
  go(returnBalls, ping, pong);
  let ball = 0;
  for (let i = 0; i < rounds; i++) {
    await ping.send(ball);
    ball = (await pong.recv()) as number;
  }
  ping.close();
  return ball;
}

report(await go(measure, rally, readArguments()));
