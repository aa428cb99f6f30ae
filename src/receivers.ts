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

/** Each caller does its own `instanceof`. One that saw every class would be slow. */
export function checkReceiver(isInstance: boolean, noun: string): void {
  if (!isInstance) refuseReceiver(noun);
}

/** For a method that may take a lock. */
export function beginMethod(isInstance: boolean, noun: string): void {
  checkReceiver(isInstance, noun);
  reserveStack();
}
