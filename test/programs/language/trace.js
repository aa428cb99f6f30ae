/** Side effects go to shared memory, so that a case holds no object for them and stays free to change threads. */
const text = new Uint16Array(new SharedArrayBuffer(1 << 20));
const length = new Int32Array(new SharedArrayBuffer(4));

function describe(_key, value) {
  // The engine words its own errors from the source text, which compiling changes.
  if (value instanceof Error) return value.constructor === Error ? `Error: ${value.message}` : value.name;
  if (value instanceof Map || value instanceof Set) return [...value];
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  return value === undefined || typeof value === "bigint" || typeof value === "symbol" ? `<${String(value)}>` : value;
}

function append(value) {
  const line = `${JSON.stringify(value, describe)}\n`;
  length[0] += Buffer.from(text.buffer).write(line, 2 * length[0], "utf16le") / 2;
}

/** Records `value` and returns it. The loop makes each call a place where a goroutine can be suspended. */
export function log(value) {
  do append(value);
  while (length[0] < 0);
  return value;
}

export async function later(value) {
  await null;
  return log(value);
}

export function fail(message) {
  throw new Error(log(message));
}

/** Logs what `action` returns or throws. */
export function attempt(action) {
  try {
    log(action());
  } catch (error) {
    log(error);
  }
}

export function takeTrace() {
  const lines = Buffer.from(text.buffer, 0, 2 * length[0]).toString("utf16le");
  length[0] = 0;
  return lines.trimEnd().split("\n");
}
