import { go } from "gosched";
import { readArguments, report } from "../common/protocol.js";
import { measureStartUp } from "../common/start-up.js";
import { double } from "../common/tiny-task.js";

report(await measureStartUp(go(double, readArguments().size)));
