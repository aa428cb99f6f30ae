// Every figure is a cost, so lower is better. A target takes gosched's median and the peer's, and gives the ratio to
// show and the shortfall: how many times too costly gosched is. Either is NaN when a side that it needs did not run.

export function speedAtLeast(factor) {
  return {
    text: `≥ ${factor}× the speed`,
    judge: (ours, theirs) => ({ ratio: theirs / ours, of: "the speed", shortfall: (factor * ours) / theirs }),
  };
}

export function timeAtMost(factor) {
  return {
    text: `≤ ${factor}× the time`,
    judge: (ours, theirs) => ({ ratio: ours / theirs, of: "the time", shortfall: ours / theirs / factor }),
  };
}

export function atMost(limit, unit) {
  return {
    text: `≤ ${limit} ${unit}`,
    judge: (ours, theirs) => ({ ratio: ours / theirs, of: "as much", shortfall: ours / limit }),
  };
}

export function verdict(shortfall) {
  if (Number.isNaN(shortfall)) return undefined;
  if (shortfall <= 1) return "met";
  return shortfall <= 2 ? "within 2x" : "missed";
}
