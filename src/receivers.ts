/** The methods of handles are not bound, which would cost every channel a function for each. */
import { GoError } from "./errors.ts";
import { reserveStack } from "./stack.ts";

function refuseReceiver(noun: string): never {
  throw new GoError(
    "ERR_GO_ARGUMENT",
    `A method of a ${noun} was called without its ${noun}, as in \`const { method } = handle\` or ` +
      "`items.forEach(handle.method)`. Call it on the object: `items.forEach((item) => handle.method(item))`.",
  );
}

export function checkReceiver(receiver: unknown, type: abstract new (...args: never[]) => object, noun: string): void {
  if (!(receiver instanceof type)) refuseReceiver(noun);
}

/** For a method that may take a lock. */
export function beginMethod(receiver: unknown, type: abstract new (...args: never[]) => object, noun: string): void {
  checkReceiver(receiver, type, noun);
  reserveStack();
}
