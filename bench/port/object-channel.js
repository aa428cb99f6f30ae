import { checksumOf, orderOf } from "../common/orders.js";
import { stream } from "./stream.js";

await stream(import.meta.url, orderOf, checksumOf);
