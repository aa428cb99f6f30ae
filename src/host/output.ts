/** An M's stdout and stderr. Node's own go through main's event loop, and lose lines at exit. */
import { writeSync } from "node:fs";
import { wait } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";

function writeAll(fd: number, bytes: Buffer): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      wait(Root.Still, 0, 1);
    }
  }
}

function openStream(fd: number): NodeJS.WritableStream {
  const { Writable } = process.getBuiltinModule("node:stream");
  const stream = new Writable({
    write(bytes: Buffer, _encoding: string, done: (error?: Error) => void): void {
      let failure: Error | undefined;
      lock(Root.OutputLock);
      try {
        writeAll(fd, bytes);
      } catch (error) {
        failure = error as Error;
      }
      unlock(Root.OutputLock);
      done(failure);
    },
  });
  return Object.assign(stream, { fd, isTTY: process.getBuiltinModule("node:tty").isatty(fd) || undefined });
}

/** The global console finds these on first use. */
export function writeDirectly(): void {
  for (const [name, fd] of [["stdout", 1] as const, ["stderr", 2] as const]) {
    let stream: NodeJS.WritableStream | undefined;
    Object.defineProperty(process, name, {
      configurable: true,
      get(): NodeJS.WritableStream {
        stream ??= openStream(fd);
        return stream;
      },
    });
  }
}
