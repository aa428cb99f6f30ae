/** Calls `onLoad(index, view)` before each atomic read that `action` makes. */
export function withLoadsWatched(action, onLoad) {
  const { load } = Atomics;
  Atomics.load = (view, index) => {
    onLoad(index, view);
    return load(view, index);
  };
  try {
    return action();
  } finally {
    Atomics.load = load;
  }
}
