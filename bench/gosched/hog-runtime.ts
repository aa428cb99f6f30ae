import { go, maxProcs, shared } from "gosched";
import { hog } from "../common/hogs.js";

export const hogRuntime = {
  procs: maxProcs(),
  startHog: (rounds: Int32Array, index: number, stop: Int32Array) => go(hog, rounds, index, stop),
  share: (length: number) => shared(Int32Array, length),
};
