import { chan, go, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

const FAN_OUT = 10;

async function sumSubtree(parent: Sender<number>, first: number, leaves: number): Promise<void> {
  if (leaves === 1) {
    await parent.send(first);
    return;
  }
  const children = chan<number>();
  const share = leaves / FAN_OUT;
  for (let i = 0; i < FAN_OUT; i++) go(sumSubtree, children, first + i * share, share);
  let sum = 0;
  for (let i = 0; i < FAN_OUT; i++) sum += (await children.recv()) as number;
  await parent.send(sum);
}

async function skynet(leaves: number): Promise<number> {
  const root = chan<number>();
  go(sumSubtree, root, 0, leaves);
  return (await root.recv()) as number;
}

report(await go(measure, skynet, readArguments()));
