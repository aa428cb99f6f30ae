// A target gives the most that gosched's median may be, from the peer's median and the set-up that both were measured
// on. That is NaN where the target does not apply.

export function speedAtLeast(factor) {
  return { text: `≥ ${factor}×`, limit: (theirs) => theirs / factor };
}

export function timeAtMost(factor) {
  return { text: `≤ ${factor}× the cost`, isOnCost: true, limit: (theirs) => theirs * factor };
}

export function atMost(limit, unit) {
  return { text: `≤ ${limit} ${unit}`, isAbsolute: true, limit: () => limit };
}

export function threadsAtMost(perProc, extra) {
  return { text: `≤ ${perProc} per P + ${extra}`, isAbsolute: true, limit: (_, { procs }) => perProc * procs + extra };
}

export function fromNode(major, target) {
  return {
    ...target,
    text: `${target.text} on Node ${major}+`,
    limit: (theirs, setUp) => (Number.parseInt(setUp.node, 10) >= major ? target.limit(theirs, setUp) : Number.NaN),
  };
}
