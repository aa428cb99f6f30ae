import { checksumOf, orderOf } from "../../common/orders.js";
import { reportEffect, stream } from "./fibers.js";

await reportEffect((count) => stream(count, 1, orderOf, checksumOf));
