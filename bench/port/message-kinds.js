import { messageKinds } from "../common/messages.js";
import { readArguments } from "../common/protocol.js";
import { stream } from "./stream.js";

const { make, read } = messageKinds[readArguments().variant];
const message = make();
await stream(import.meta.url, () => message, read);
