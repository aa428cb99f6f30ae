/** The runtime, built into one file that every thread loads. Within one scope, V8 treats the arena as a constant. */
import * as api from "./api.ts";
import { dumpForHost } from "./diagnostics/dump/dump.ts";
import { refuseTrace } from "./diagnostics/trace/recorder.ts";
import { watchForDeadlock } from "./host/deadlock.ts";
import { runMachine } from "./host/machine-thread.ts";
import { runMonitor } from "./host/monitor-thread.ts";
import { useOwnApi } from "./linker/packages.ts";
import { MONITOR_THREAD, onMain, thisThread } from "./memory/arena.ts";

export * from "./api.ts";
export { startRecording } from "./diagnostics/trace/recorder.ts";
export { installSupport } from "./execution/support.ts";
export { bootAhead } from "./host/workers.ts";
export { onMain };

useOwnApi({ ...api, trace: refuseTrace });
if (thisThread === MONITOR_THREAD) runMonitor();
else if (onMain) watchForDeadlock(dumpForHost);
else runMachine();
