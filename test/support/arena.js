// The arena of the runtime in this process, for tests that must see or set what no API shows. Needs the hook.
import { stats } from "gosched";
import { Root } from "../../src/memory/layout.ts";

/** The runtime exports no view of its arena, but passes one to `Atomics`. */
function captureWords() {
  const { load } = Atomics;
  let captured;
  Atomics.load = (view, index) => {
    captured = view;
    return load(view, index);
  };
  stats();
  Atomics.load = load;
  return captured;
}

export const words = captureWords();

/** The heap's extent. It never shrinks, and grows only when nothing that was freed will do. */
export function arenaBytes() {
  return 4 * words[Root.HeapTop];
}
