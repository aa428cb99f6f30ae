// Each worker keeps a long string alive across its awaits, which pins it to its thread.
import { chan, go, type Receiver, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

const WORKERS = 100;
const LENGTH = 100_000;

async function lookUp(places: Receiver<number>, answers: Sender<number>): Promise<void> {
  const text = "ab".repeat(LENGTH / 2);
  for await (const place of places) await answers.send(text.charCodeAt(place) === 97 + (place % 2) ? 1 : 0);
}

async function ask(places: Sender<number>, count: number): Promise<void> {
  for (let i = 0; i < count; i++) await places.send(i % LENGTH);
  places.close();
}

async function lookUpLetters(count: number): Promise<number> {
  const places = chan<number>(128);
  const answers = chan<number>(128);
  for (let i = 0; i < WORKERS; i++) go(lookUp, places, answers);
  go(ask, places, count);
  let right = 0;
  for (let i = 0; i < count; i++) right += (await answers.recv()) as number;
  return right;
}

report(await go(measure, lookUpLetters, readArguments()));
