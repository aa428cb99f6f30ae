import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runNode, scratchFolder } from "./support/process.js";

const options = { timeout: 60_000 };

function runExample(name, ...args) {
  return runNode(["dist/cli.js", `examples/${name}.ts`, ...args], { env: { GOMAXPROCS: "3" } });
}

test("the parallel sort agrees with the built-in one", options, async () => {
  for (const count of ["0", "500000"]) {
    const { stdout, stderr, code } = await runExample("sort", count);
    assert.deepEqual({ stderr, code }, { stderr: "", code: 0 });
    assert.match(stdout, new RegExp(`^${count} numbers: .* on 3 Ps .* identical results\n$`));
  }
});

test("the Mandelbrot picture has its rows in order, and its progress bar fills", options, async () => {
  const [width, height] = [300, 240];
  const file = join(scratchFolder(), "picture.ppm");
  const { stderr, code } = await runExample("mandelbrot", file, String(width));
  assert.equal(code, 0, stderr);

  const percentages = stderr.match(/\d+(?=%)/g).map(Number);
  assert.deepEqual([percentages.length, percentages[0], percentages.at(-1)], [height, 0, 100]);

  const header = `P6\n${width} ${height}\n255\n`;
  const picture = readFileSync(file);
  assert.equal(picture.toString("latin1", 0, header.length), header);
  const pixels = picture.subarray(header.length);
  assert.equal(pixels.length, 3 * width * height);

  const row = (index) => pixels.subarray(3 * width * index, 3 * width * (index + 1));
  for (let index = 1; index < height / 2; index++) assert.deepEqual(row(index), row(height - index));

  // The set's area is about 1.507, and a pixel is 0.01 across.
  const black = pixels.filter((blue, index) => index % 3 === 2 && blue === 0).length;
  assert.ok(Math.abs(black * 0.01 ** 2 - 1.507) < 0.02, `${black} black pixels`);
});
