// The main thread's side of the contract with the harness, which workloads.js describes.

export function readArguments() {
  const [warmUp, size, variant] = process.argv.slice(2);
  if (size === undefined) throw new Error("Expected the arguments: <warm-up size> <size> [variant]");
  return { warmUp: Number(warmUp), size: Number(size), variant };
}

/** @param {object} measurement */
export function report(measurement) {
  console.log(JSON.stringify(measurement));
}
