import { identity } from "effect";
import { readArguments } from "../../common/protocol.js";
import { reportEffect, stream } from "./fibers.js";

await reportEffect((count) => stream(count, Number(readArguments().variant), identity, identity));
