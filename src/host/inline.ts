/**
 * GOMAXPROCS=0, for debuggers and mocks. The only M is a second instance of the runtime, on the main thread's own
 * event loop. It shares the arena with main's instance, so values are copied and refused just as between threads.
 */
import { evaluate } from "../linker/evaluate.ts";
import { defineTracer, importedNamespace } from "../linker/packages.ts";
import { claimMachineToStart } from "../scheduler/machines.ts";
import { PackageExport } from "../values/code.ts";
import type { Image, Launcher } from "./image.ts";
import { dataFor } from "./workers.ts";

/** The parameter of the launcher, inside which all of the runtime runs. */
declare const IMAGE: Image;

const mocks = new Map<string, object>();
const references = new WeakMap<object, PackageExport>();

/** The functions of Jest, Vitest, node:test and Sinon record their calls, so goroutines must get those very objects. */
function traceMock(value: object): PackageExport | undefined {
  if (typeof value !== "function" || !(Reflect.get(value, "mock") ?? Reflect.get(value, "isSinonProxy"))) return;
  const reference = references.get(value) ?? new PackageExport(`gosched:mock/${mocks.size}`, [], true);
  references.set(value, reference);
  mocks.set(reference.url, value);
  return reference;
}

export function honourMocks(): void {
  defineTracer(traceMock);
}

export function startInlineMachine(): void {
  const thread = claimMachineToStart();
  if (thread === 0) return;
  const launch = evaluate(`${IMAGE.text}\n//# sourceURL=${IMAGE.filename}`) as Launcher;
  launch({
    ...IMAGE,
    inline: true,
    threadData: { ...dataFor(thread), fromMain: (url: string) => mocks.get(url) ?? importedNamespace(url) },
  });
}
