import { fail, later, log } from "../trace.js";

function* numbers() {
  try {
    for (let i = 0; i < 3; i++) log(yield log(i));
    yield* [7, 8];
  } finally {
    log("closed");
  }
}

async function* slowNumbers() {
  try {
    for (const number of numbers()) yield await later(number);
  } finally {
    await later("closed later");
  }
}

export function generators() {
  const iterator = numbers();
  log([iterator.next(), iterator.next("sent"), iterator.return("early")]);
  const [first] = numbers();
  for (const number of numbers()) if (number === 7) break;
  return [first, ...numbers()];
}

export async function forAwait() {
  for await (const number of slowNumbers()) log(number);
  for await (const number of slowNumbers()) if (number === 1) break;
  for await (const number of numbers()) if (number === 1) break;
  for await (const value of [later(1), 2]) log(value);
  for await (const _ of slowNumbers()) fail("body");
}

export async function forAwaitWithoutPromises() {
  for await (const value of [1, 2]) log(value);
  for await (const value of numbers()) return value;
}

export async function badAsyncIterators() {
  const next = async () => ({ value: 1 });
  const iterators = [
    { next: async () => 1 },
    { next: () => fail("next") },
    { next, return: async () => 1 },
    { next, return: async () => fail("close") },
    { next },
  ];
  for (const iterator of iterators) {
    for (const throws of [false, true]) {
      try {
        for await (const _ of { [Symbol.asyncIterator]: () => iterator }) {
          if (throws) fail("body");
          break;
        }
      } catch (error) {
        log(error);
      }
    }
  }
}
