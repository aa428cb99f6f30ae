import { chan, go, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { messageKinds } from "../common/messages.js";
import { readArguments, report } from "../common/protocol.js";

async function produce(messages: Sender<unknown>, kind: string, count: number): Promise<void> {
  const message = messageKinds[kind].make();
  for (let i = 0; i < count; i++) await messages.send(message);
  messages.close();
}

async function consume(kind: string, count: number): Promise<number> {
  const messages = chan<unknown>(128);
  go(produce, messages, kind, count);
  let intact = 0;
  for await (const message of messages) intact += messageKinds[kind].read(message);
  return intact;
}

const { variant, ...sizes } = readArguments();
report(await go(() => measure((count) => consume(variant, count), sizes)));
