// Draws the Mandelbrot set on every core, while main keeps a progress bar moving.
// Usage: gosched examples/mandelbrot.ts [file.ppm] [width]
import { writeFile } from "node:fs/promises";
import { parallel } from "gosched";

const file = process.argv[2] ?? "mandelbrot.ppm";
const width = Number(process.argv[3] ?? 1800);
if (!Number.isInteger(width) || width < 1) throw new Error("The width must be a whole number of pixels, 1 or more");
const height = Math.ceil(width * 0.8);

const MAX_STEPS = 2000;
const BAR_LENGTH = 40;

function stepsToEscape(real: number, imaginary: number): number {
  let steps = 0;
  for (let x = 0, y = 0; steps < MAX_STEPS && x * x + y * y <= 4; steps++) {
    const nextX = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = nextX;
  }
  return steps;
}

/** Red, green and blue for each pixel. Points of the set stay black. */
function drawRow(row: number): Uint8Array {
  const pixels = new Uint8Array(3 * width);
  const scale = 3 / width;
  for (let column = 0; column < width; column++) {
    const steps = stepsToEscape(column * scale - 2.25, (row - height / 2) * scale);
    if (steps === MAX_STEPS) continue;
    const glow = steps / (steps + 12);
    pixels.set([255 * glow ** 3, 255 * glow ** 1.5, 255 * glow ** 0.6], 3 * column);
  }
  return pixels;
}

function showProgress(done: number): void {
  const bar = "#".repeat((BAR_LENGTH * done) / height).padEnd(BAR_LENGTH);
  process.stderr.write(`\r[${bar}] ${Math.floor((100 * done) / height)}%${done === height ? "\n" : ""}`);
}

// Rows through the middle take far longer than those at the edge. `parallel` evens that out, and keeps their order.
const rows: Uint8Array[] = [];
for await (const pixels of parallel(Array(height).keys(), drawRow)) showProgress(rows.push(pixels));

await writeFile(file, [`P6\n${width} ${height}\n255\n`, ...rows]);
console.log(`Wrote ${file}, ${width} by ${height}`);
