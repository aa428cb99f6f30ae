// Every figure is a cost, so lower is better. A target takes gosched's median, the peer's and GOMAXPROCS, and gives the
// ratio to show and the shortfall: how many times too costly gosched is. Either is NaN when a side that it needs did
// not run.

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

export function threadsAtMost(perProc, extra) {
  return {
    text: `≤ ${perProc} × GOMAXPROCS + ${extra}`,
    judge: (ours, theirs, procs) => atMost(perProc * procs + extra).judge(ours, theirs),
  };
}

/** On an older Node the ratio is shown with no verdict. */
export function fromNode(major, target) {
  const applies = Number.parseInt(process.versions.node, 10) >= major;
  return {
    text: `${target.text} on Node ${major}+`,
    judge: (...figures) => ({ ...target.judge(...figures), ...(applies ? {} : { shortfall: Number.NaN }) }),
  };
}

export function verdict(shortfall) {
  if (Number.isNaN(shortfall)) return undefined;
  if (shortfall <= 1) return "met";
  return shortfall <= 2 ? "within 2x" : "missed";
}
