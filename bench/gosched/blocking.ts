import { go } from "gosched";
import { block, compute, isBlocking } from "../common/long-tasks.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { allAtOnce } from "../common/submit.js";

const { variant, ...sizes } = readArguments();
const goBlock = (n: number) => (variant === "declared" ? go.blocking(block, n) : go(block, n));
const submit = (n: number) => (isBlocking(n) ? goBlock(n) : go(compute, n));

report(await measure((count: number) => allAtOnce(submit, count), sizes));
