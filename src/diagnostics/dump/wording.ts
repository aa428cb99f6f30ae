/** How a dump names things. */
import { FIRST_MACHINE, MAIN_THREAD } from "../../memory/arena.ts";
import { HEAP_START } from "../../memory/layout.ts";

/** For a goroutine, a channel or a lock. It is the same in every dump, and is used again once the record is free. */
export function numberOf(record: number): number {
  return ((record - HEAP_START) >> 4) + 1;
}

export function nameOfThread(thread: number): string {
  return thread === MAIN_THREAD ? "main" : `M${thread - FIRST_MACHINE}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} min`;
}

/** The first few, and how many are left. */
export function listed<T>(items: T[], most: number, describe: (item: T) => string): string {
  const shown = items.slice(0, most).map(describe).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}
