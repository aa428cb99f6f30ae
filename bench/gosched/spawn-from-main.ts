import { go } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { allAtOnce } from "../common/submit.js";
import { double } from "../common/tiny-task.js";

const submit = (n: number) => go(double, n);

report(await measure((count: number) => allAtOnce(submit, count), readArguments()));
