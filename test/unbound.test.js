import { chan, go, ticker } from "gosched";
import { Cond, Mutex, Once, RWMutex, Semaphore, WaitGroup } from "gosched/sync";
import { fromEveryCaller } from "./support/callers.js";

const METHODS =
  "send trySend sending recv next close stop cancel lock tryLock unlock run readLock readUnlock acquire release add done wait do signal broadcast";

fromEveryCaller("a method that has lost its handle says so", [], async () => {
  const clock = ticker(1000);
  const handles = [
    chan(1),
    clock,
    go(() => {}),
    new Mutex(),
    new RWMutex(),
    new Semaphore(1),
    new WaitGroup(),
    new Once(),
    new Cond(new Mutex()),
  ];
  const unexplained = [];
  for (const handle of handles) {
    for (const name of METHODS.split(" ").filter((name) => name in handle)) {
      const method = handle[name];
      const calls = [async () => await method(), async () => await { method }.method(), () => [1].forEach(method)];
      for (const call of calls) {
        try {
          await call();
          unexplained.push(`${name} succeeded`);
        } catch (error) {
          if (error.code !== "ERR_GO_ARGUMENT" || !/called without its/.test(error.message))
            unexplained.push(error.stack);
        }
      }
    }
  }
  clock.stop();
  return unexplained;
});
