/** SIGQUIT prints a dump and ends the process, as in Go, for as long as the program has no listener of its own. */
import { isMainThread } from "node:worker_threads";
import { writeAll } from "./output.ts";
import { passive } from "./passive-listeners.ts";

const SIGNAL = "SIGQUIT";
const EXIT_CODE = 2;

let describe: () => Promise<string>;

async function quit(): Promise<void> {
  try {
    writeAll(2, Buffer.from(`${SIGNAL}: ${await describe()}\n`));
  } finally {
    process.exit(EXIT_CODE);
  }
}

/** Some libraries act only if theirs is the sole listener, so ours has to leave rather than keep quiet. */
function listenIfAlone(): void {
  const listeners = process.listeners(SIGNAL);
  if (listeners.length === 0) process.on(SIGNAL, passive(quit));
  else if (listeners.length > 1) process.off(SIGNAL, quit);
}

export function dumpOnQuit(dump: () => Promise<string>): void {
  if (!isMainThread || process.platform === "win32") return;
  describe = dump;
  listenIfAlone();
  // Node stops watching a signal when its last listener goes, so ours stays until the new one has been added.
  process.on("newListener", (event) => event === SIGNAL && process.nextTick(listenIfAlone));
  process.on("removeListener", (event) => event === SIGNAL && listenIfAlone());
}
