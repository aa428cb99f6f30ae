// A metric reads one figure from a program's output. Every figure is a cost, so lower is better.

export const milliseconds = { unit: "ms", read: ({ ms }) => ms };
export const microsecondsEach = { unit: "µs", read: ({ ms }, size) => (ms * 1e3) / size };
export const nanosecondsEach = { unit: "ns", read: ({ ms }, size) => (ms * 1e6) / size };
export const bytesEach = { unit: "B", read: ({ rssGrowth }, size) => rssGrowth / size };
export const idleCpu = { unit: "%", read: ({ idleCpuPercent }) => idleCpuPercent };
export const p99 = { unit: "ms", read: ({ p99Ms }) => p99Ms };
export const hogTime = { unit: "%", read: ({ hogSlowdown }) => 100 * hogSlowdown };
export const mostThreads = { unit: "threads", read: ({ threads }) => threads };
