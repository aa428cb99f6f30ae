// Each workload's speed against its first peer, on a logarithmic axis, as an SVG with its own background.
import { format } from "./tables.js";

const WIDTH = 880;
const [PEER_X, PLOT_LEFT, PLOT_RIGHT] = [336, 450, WIDTH - 70];
const [TOP, ROW] = [74, 19];
const [SLOWEST, FASTEST] = [1 / 64, 64];
const TICKS = { "1/64": 1 / 64, "1/16": 1 / 16, "1/4": 1 / 4, 1: 1, 4: 4, 16: 16, 64: 64 };

const STYLE = `
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #dde2e7; --met: #1f6fd0; --missed: #d9620b; --none: #9aa4af }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9ba5b0; --rule: #2b323b; --met: #4493f8; --missed: #f58a3c; --none: #66707c }
}
text { font: 12px system-ui, sans-serif; fill: var(--ink) }
.heading { font-weight: 600 } .faint { fill: var(--faint) } .middle { text-anchor: middle } .end { text-anchor: end }
.paper { fill: var(--paper) } .rule { fill: var(--rule) } .goal { fill: var(--ink); stroke: var(--paper); stroke-width: 0.5 }
.met { fill: var(--met) } .missed { fill: var(--missed) } .none { fill: var(--none) }`;

const round = (n) => Number(n.toFixed(1));
const escapeText = (words) => words.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const text = (style, x, y, words) => `<text class="${style}" x="${x}" y="${y + 4}">${escapeText(words)}</text>`;
const box = (style, x, y, width, height) =>
  `<rect class="${style}" x="${round(x)}" y="${y - height / 2}" width="${round(width)}" height="${height}"/>`;
const goalMark = (x, y) => box("goal", x - 1.5, y, 3, 17);

/** A bar that would leave the axis stops at its end. */
function xOf(speed) {
  const share = Math.log(speed / SLOWEST) / Math.log(FASTEST / SLOWEST);
  return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * Math.min(Math.max(share, 0), 1);
}

function drawRow({ title, peers, speed, goal, verdict = "none" }, y) {
  const length = Math.max(Math.abs(xOf(speed) - xOf(1)), 1);
  return [
    text("", 24, y, title),
    text("faint", PEER_X, y, peers[0].label),
    box(verdict, Math.min(xOf(speed), xOf(1)), y, length, 11),
    Number.isFinite(goal) ? goalMark(xOf(goal), y) : "",
    text(`end ${verdict === "missed" ? verdict : ""}`, WIDTH - 12, y, `${format(speed)}×`),
  ].join("");
}

function drawAxis(height) {
  return Object.entries(TICKS).flatMap(([label, speed]) => [
    box(speed === 1 ? "faint" : "rule", xOf(speed) - 0.5, (TOP + height - 34) / 2, 1, height - TOP - 14),
    ...[TOP - 20, height - 14].map((y) => text("faint middle", round(xOf(speed)), y, `${label}×`)),
  ]);
}

function drawLegend(y) {
  const key = (style, x, words) => box(style, x, y, 14, 11) + text("", x + 19, y, words);
  return [
    text("heading", 12, y, "gosched's speed against a peer: further right is better"),
    key("met", 510, "met") + key("missed", 580, "missed") + key("none", 670, "no target"),
    goalMark(780, y) + text("", 788, y, "target"),
  ];
}

export function chart(sections) {
  const lines = sections.flatMap(({ heading, rows }) => [
    (y) => text("heading", 12, y, heading),
    ...rows.filter(({ isDetail, speed }) => !isDetail && Number.isFinite(speed)).map((row) => (y) => drawRow(row, y)),
  ]);
  const height = TOP + lines.length * ROW + 20;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>gosched's speed against its peers</title><style>${STYLE}</style>`,
    box("paper", 0, height / 2, WIDTH, height),
    ...drawLegend(22),
    ...drawAxis(height),
    ...lines.map((draw, index) => draw(TOP + index * ROW)),
    "</svg>\n",
  ].join("\n");
}
