/** Asking Linux what a thread is doing. Elsewhere there is no answer, and the monitor goes by elapsed time. */
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread, threadRecord } from "../memory/layout.ts";
import type { Probe } from "../scheduler/stalls.ts";

export function publishKernelId(): void {
  try {
    words[self + Thread.KernelId] = Number(readlinkSync("/proc/thread-self").split("/").at(-1));
  } catch {
    words[self + Thread.KernelId] = 0;
  }
}

function kernelIdOf(thread: number): number {
  return words[threadRecord(thread) + Thread.KernelId];
}

function read(id: number, file: string): string | undefined {
  try {
    return id === 0 ? undefined : readFileSync(`/proc/self/task/${id}/${file}`, "utf8");
  } catch {
    return undefined;
  }
}

function kernelStateOf(id: number): string | undefined {
  const stat = read(id, "stat");
  // The state follows the thread's name, which is in brackets and may hold anything.
  return stat?.[stat.lastIndexOf(")") + 2];
}

/** For main. Node's own threads count too. */
export function isAnotherThreadRunnable(): boolean {
  try {
    return readdirSync("/proc/self/task").some((id) => Number(id) !== process.pid && kernelStateOf(Number(id)) === "R");
  } catch {
    return false;
  }
}

export const kernelProbe: Probe = {
  isWaiting(thread) {
    const state = kernelStateOf(kernelIdOf(thread));
    return state === undefined ? undefined : state !== "R";
  },
  cpuMs(thread) {
    return Number.parseInt(read(kernelIdOf(thread), "schedstat") ?? "", 10) / 1e6 || undefined;
  },
};
