import { devNull } from "node:os";
import { trace } from "gosched/debug";

trace(devNull);
// The file would be written at exit, after the part that is timed, and for ping-pong would take most of the run.
process.removeAllListeners("exit");
