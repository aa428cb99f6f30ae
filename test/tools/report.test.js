import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { runTraced } from "../support/tracing.js";

const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
const skip = executablePath === undefined && !process.env.CI && "Install chromium, or set CHROMIUM to its path";

describe("the report in Chromium", { skip, timeout: 180_000 }, () => {
  let browser;
  before(async () => {
    assert.ok(executablePath, "CI needs chromium on PATH");
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  });
  after(() => browser?.close());

  /** The test fails if the page throws, complains, or asks for any other file. */
  async function open(t, source, options) {
    const { cwd } = await runTraced(source, options);
    const url = pathToFileURL(join(cwd, "trace.html")).href;
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => request.url() !== url && problems.push(request.url()));
    t.after(() => assert.deepEqual(problems, []));
    await page.goto(url);
    await page.waitForSelector("#breakdown .row");
    return page;
  }

  const pictureOf = (page) =>
    page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      return document.querySelector("canvas").toDataURL();
    });

  test("lists waits and times, and its timeline zooms, moves and answers the mouse", async (t) => {
    const page = await open(
      t,
      `await go(() => {});
      go(async function producer() { await chan().send(1); });
      await parked(1);
      go(function cruncher() { raise(1); spinUntil(0); });
      await raised(1);
      await delay(500);
      raise(0);`,
      { procs: 1 },
    );
    assert.match(await page.locator(".group", { hasText: "producer" }).innerText(), /running .*chan send \d/s);
    const wait = page.locator(".wait", { hasText: "A send that nobody received" });
    assert.match(await wait.innerText(), /producer #2/);
    await wait.click();
    const whole = await pictureOf(page);

    const { x, y, width } = await page.locator("canvas").boundingBox();
    const hoverAt = async (top) => {
      await page.mouse.move(x + 0.8 * width, y + top);
      return page.locator("#tooltip").innerText();
    };
    assert.match(await hoverAt(40), /^chan send, /);
    assert.match(await hoverAt(70), /^cruncher #3 ran for /);
    await page.mouse.wheel(0, -400);
    const zoomed = await pictureOf(page);
    assert.notEqual(zoomed, whole);
    await page.mouse.down();
    await page.mouse.move(x + 0.9 * width, y + 70);
    await page.mouse.up();
    assert.notEqual(await pictureOf(page), zoomed);
    await wait.click();
    assert.ok((await pictureOf(page)) === whole, "the wait is shown as before");
    await page.mouse.click(x + 0.8 * width, y + 70);
    assert.match(await hoverAt(40), /^running, /);

    await page.fill("#filter", "CRUNCH");
    assert.deepEqual(await page.locator(".group .name").allTextContents(), ["cruncher"]);
  });

  test("shows the user's names as text", async (t) => {
    const names = ["</script><b id=made>", "<!--<script>", `"a" 'b' \`c\` \\ &amp; $& \${d}`, "数える счёт عدّ 🧵"];
    const page = await open(
      t,
      `for (const name of ${JSON.stringify(names)}) go.with({ name })(async () => { await chan().send(1); });
      go(async function подсчёт() { await chan().recv(); });
      await parked(5);`,
    );
    assert.deepEqual((await page.locator(".group .name").allTextContents()).sort(), [...names, "подсчёт"].sort());
    const waiters = await page.locator(".wait .name").allTextContents();
    for (const [index, name] of names.entries()) assert.ok(waiters.includes(`${name} #${index + 1}`), name);
    assert.equal(await page.locator("#made").count(), 0);
  });

  test("draws a million events with no more shapes than its pixels need", async (t) => {
    const page = await open(t, "await Promise.all([go(rally, 150_000), go(rally, 150_000)]);");
    assert.match(await page.locator("#summary").innerText(), / 1,0\d\d,\d{3} events · [\d,]+ older events dropped/);
    await page.locator(".group", { hasText: "rally" }).click();
    await page.locator(".member").first().click();
    const { frames, mostShapes } = await page.evaluate(async () => {
      const { prototype } = CanvasRenderingContext2D;
      const { fillRect } = prototype;
      let [shapes, mostShapes] = [0, 0];
      prototype.fillRect = function (...box) {
        shapes++;
        fillRect.apply(this, box);
      };
      const canvas = document.querySelector("canvas");
      const frames = [];
      for (let [frame, last] = [0, await new Promise(requestAnimationFrame)]; frame < 120; frame++) {
        canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: frame < 60 ? -50 : 50, clientX: 700 }));
        const time = await new Promise(requestAnimationFrame);
        frames.push(time - last);
        [last, mostShapes, shapes] = [time, Math.max(mostShapes, shapes), 0];
      }
      return { frames: frames.sort((a, b) => a - b), mostShapes };
    });
    assert.ok(mostShapes > 1000 && mostShapes < 20 * 1280, `${mostShapes} shapes`);
    const [median, p95, worst] = [60, 114, 119].map((index) => frames[index].toFixed(1));
    t.diagnostic(`Frames while zooming: median ${median} ms, p95 ${p95} ms, worst ${worst} ms; ${mostShapes} shapes`);
  });
});
