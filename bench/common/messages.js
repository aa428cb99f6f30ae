// The variants of message-kinds. Each is sent many times over; `read` gives 1 if a copy looks right.
import { orderOf } from "./orders.js";

const names = () => Array.from({ length: 1000 }, (_, index) => `customer-${index}`);

/** @type {Record<string, { make(): any, read(message: any): number }>} */
export const messageKinds = {
  "short-string": { make: () => "hello, world", read: (text) => Number(text.length === 12) },
  "1-kb-string": { make: () => Buffer.alloc(1024, "text ").toString(), read: (text) => Number(text[1020] === "t") },
  numbers: {
    make: () => Array.from({ length: 1000 }, (_, index) => index / 2),
    read: (numbers) => Number(numbers[999] === 499.5),
  },
  records: {
    make: () => Array.from({ length: 10_000 }, (_, id) => orderOf(id)),
    read: (orders) => Number(orders[9999].id === 9999),
  },
  strings: { make: names, read: (strings) => Number(strings[999] === "customer-999") },
  dictionary: {
    make: () => Object.fromEntries(names().map((name, index) => [name, index])),
    read: (indexes) => Number(indexes["customer-999"] === 999),
  },
  map: {
    make: () => new Map(names().map((name, index) => [name, index])),
    read: (indexes) => Number(indexes.get("customer-999") === 999),
  },
  "4-kb-buffer": { make: () => Buffer.alloc(4096, 1), read: (bytes) => bytes[4095] },
  "1-mb-buffer": { make: () => new Uint8Array(2 ** 20).fill(1), read: (bytes) => bytes[2 ** 20 - 1] },
};
