/**
 * stdout and stderr. Every thread writes synchronously, one at a time, so writes are whole and in causal order.
 * Node's own streams go through main's event loop, and lose what is still queued at exit.
 */
import { fstatSync, writeSync } from "node:fs";
import type { Writable } from "node:stream";
import { isMainThread } from "node:worker_threads";
import { add, load, notify, wait } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";

/** A ticket lock. Its waiters sleep, since a write may take for ever, and a chatty thread cannot starve them. */
const enum Turn {
  /** Anyone, atomically. */
  NextTicket = 0,
  /** The holder. */
  Serving = 1,
}

const STREAMS = [["stdout", 1] as const, ["stderr", 2] as const];
const SHORTEST_NAP_MS = 0.05;
const LONGEST_NAP_MS = 20;

type Done = (error?: Error | null) => void;

/** How many times this thread has taken each turn, and not yet ended it. */
const depth: Record<number, number> = { [Root.StdoutTurn]: 0, [Root.StderrTurn]: 0 };

function takeTurn(turn: number, deadline = Number.POSITIVE_INFINITY): void {
  if (depth[turn]++ > 0) return;
  const ticket = add(turn + Turn.NextTicket, 1);
  for (let serving = load(turn + Turn.Serving); serving !== ticket && now() < deadline; ) {
    wait(turn + Turn.Serving, serving, deadline - now());
    serving = load(turn + Turn.Serving);
  }
}

function endTurn(turn: number): void {
  if (--depth[turn] > 0) return;
  add(turn + Turn.Serving, 1);
  notify(turn + Turn.Serving);
}

/** The two share a turn only if they lead to the same place, so that a full stdout does not hold up errors. */
function turnOf(fd: number): number {
  if (fd === 1) return Root.StdoutTurn;
  try {
    const [out, error] = [fstatSync(1), fstatSync(2)];
    return out.dev === error.dev && out.ino === error.ino ? Root.StdoutTurn : Root.StderrTurn;
  } catch {
    return Root.StderrTurn;
  }
}

/** Any process that shares a pipe can make it non-blocking. */
export function writeAll(fd: number, bytes: Buffer): void {
  let napMs = SHORTEST_NAP_MS;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
      napMs = SHORTEST_NAP_MS;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      wait(Root.Still, 0, napMs);
      napMs = Math.min(2 * napMs, LONGEST_NAP_MS);
    }
  }
}

/** @returns What `write` threw. */
function inTurn(turn: number, write: () => void): NodeJS.ErrnoException | undefined {
  takeTurn(turn);
  try {
    write();
    return undefined;
  } catch (error) {
    return error as Error;
  } finally {
    endTurn(turn);
  }
}

/** For the runtime's own reports. If stderr has gone, there is nobody to tell. */
export function writeError(text: string): void {
  inTurn(turnOf(2), () => writeAll(2, Buffer.from(text)));
}

function ignore(): void {}

/** A reader that leaves early, as `head` does, is no reason to crash. The program's own listeners still hear of it. */
function excuseClosedPipe(stream: Writable, failure: NodeJS.ErrnoException | undefined): boolean {
  if (failure?.code !== "EPIPE" && failure?.code !== "ECONNRESET") return false;
  stream.off("error", ignore).once("error", ignore);
  return true;
}

function openStream(fd: number): Writable {
  const turn = turnOf(fd);
  const stream: Writable = new (process.getBuiltinModule("node:stream").Writable)({
    write(bytes: Buffer, _encoding: string, done: Done): void {
      const failure = inTurn(turn, () => writeAll(fd, bytes));
      // A failed stream would queue every later line until the loop turns, so this one stays usable.
      const isExcused = excuseClosedPipe(stream, failure);
      if (isExcused) stream.emit("error", failure);
      done(isExcused ? undefined : failure);
    },
    // Like Node's own, it outlives a pipeline that ends or destroys it. Other goroutines of the thread still need it.
    destroy(error: Error | null, done: Done): void {
      const revive = (): void => (stream as Writable & { _undestroy(): void })._undestroy();
      done(error);
      revive();
      // Node notes the close a tick later, and the next pipeline would wait for ever on a stream that has closed.
      process.nextTick(revive);
    },
  });
  return Object.assign(stream, { fd, isTTY: process.getBuiltinModule("node:tty").isatty(fd) || undefined });
}

/** For an M. The global console finds these on first use. */
export function writeDirectly(): void {
  for (const [name, fd] of STREAMS) {
    let stream: Writable | undefined;
    Object.defineProperty(process, name, {
      configurable: true,
      get(): Writable {
        stream ??= openStream(fd);
        return stream;
      },
    });
  }
}

function orderStream(stream: NodeJS.WriteStream, fd: number): void {
  const turn = turnOf(fd);
  const writeToTerminal = stream._write.bind(stream);
  stream._writev = undefined;
  stream._write = (chunk: Buffer | string, encoding: BufferEncoding, done: Done): void => {
    // Node's writes to a terminal are synchronous already, and on Windows they translate escape codes.
    if (stream.isTTY) {
      const failure = inTurn(turn, () => writeToTerminal(chunk, encoding, done));
      if (failure !== undefined) done(failure);
    } else {
      const failure = inTurn(turn, () =>
        writeAll(fd, typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk),
      );
      excuseClosedPipe(stream, failure);
      done(failure);
    }
  };
  // Opening the stream made a pipe non-blocking, which the program's own `writeSync` may not expect.
  const block = (): void => (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
  if (stream.writableLength === 0) {
    block();
    return;
  }
  // What main wrote before the first goroutine is still in Node's queue, and must come first.
  takeTurn(turn);
  stream.write("", () => {
    block();
    endTurn(turn);
  });
}

/** Main's streams are changed in place, since the console and the program may hold them already. */
export function orderMainOutput(): void {
  if (!isMainThread) return;
  for (const [name, fd] of STREAMS) orderStream(process[name], fd);
}

/** Lets writes that have begun finish, until `deadline`. After that only this thread can write. */
export function closeOutputToOthers(deadline: number): void {
  takeTurn(Root.StdoutTurn, deadline);
  takeTurn(Root.StderrTurn, deadline);
}
