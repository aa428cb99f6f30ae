import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { go } from "gosched";

export const limit = { timeout: 60_000 };

/** A timer's callback runs on a goroutine's thread, but as native code, outside any goroutine. */
function inCallback(scenario) {
  return new Promise((resolve) => setTimeout(() => resolve(scenario())));
}

const callers = {
  main: (scenario) => scenario(),
  "a goroutine": (scenario) => go(scenario),
  "a native callback": (scenario) => go(inCallback, scenario),
};

export function fromEveryCaller(name, expected, scenario) {
  describe(name, limit, () => {
    for (const [caller, start] of Object.entries(callers)) {
      test(`from ${caller}`, async () => assert.deepEqual(await start(scenario), expected));
    }
  });
}

/** @returns The code of the GoError that `action` fails with, or the name of a DOMException, or else the message. */
export async function failureOf(action) {
  try {
    await action();
    return "no error";
  } catch (error) {
    return error instanceof DOMException ? error.name : (error.code ?? error.message);
  }
}

/** Closes the channel. @returns What was buffered. */
export async function drain(channel) {
  channel.close();
  const values = [];
  for await (const value of channel) values.push(value);
  return values;
}
