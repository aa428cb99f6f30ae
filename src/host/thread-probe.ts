/** Asking Linux what a thread is doing. Elsewhere there is no answer, and the monitor goes by elapsed time. */
import { readFileSync, readlinkSync } from "node:fs";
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

function read(thread: number, file: string): string | undefined {
  const id = words[threadRecord(thread) + Thread.KernelId];
  try {
    return id === 0 ? undefined : readFileSync(`/proc/self/task/${id}/${file}`, "utf8");
  } catch {
    return undefined;
  }
}

export const kernelProbe: Probe = {
  isWaiting(thread) {
    const stat = read(thread, "stat");
    // The state follows the thread's name, which is in brackets and may hold anything.
    return stat === undefined ? undefined : stat[stat.lastIndexOf(")") + 2] !== "R";
  },
  cpuMs(thread) {
    return Number.parseInt(read(thread, "schedstat") ?? "", 10) / 1e6 || undefined;
  },
};
