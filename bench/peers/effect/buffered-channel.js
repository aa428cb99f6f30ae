import { identity } from "effect";
import { reportEffect, stream } from "./fibers.js";

await reportEffect((count) => stream(count, 1, identity, identity));
