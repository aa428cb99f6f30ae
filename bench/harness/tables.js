const HEADINGS = ["Workload", "gosched", "Peers", "Ratio", "Target", "Verdict", "Node, runs"];

export const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

function spreadText(spread, unit) {
  if (!spread) return spread === null ? "failed" : undefined;
  const [median, least, most] = spread.map(format);
  return least === most ? `${median} ${unit}` : `${median} ${unit} (${least}–${most})`;
}

function ratioText({ speed, target, isDetail }) {
  if (!Number.isFinite(speed) || (isDetail && target?.isAbsolute)) return undefined;
  return target?.isOnCost ? `${(1 / speed).toFixed(2)}× the cost` : `${format(speed)}×`;
}

function cellsOf(row) {
  const { title, isDetail, unit, subject, peers, target, verdict, setUp } = row;
  const measured = peers.filter(({ spread }) => spread !== undefined);
  return [
    isDetail ? `↳ ${title}` : title,
    spreadText(subject?.spread, unit),
    measured.map(({ label, spread }) => `${label}: ${spreadText(spread, unit)}`).join("<br>"),
    ratioText(row),
    target?.text,
    verdict === "missed" ? "**missed**" : verdict,
    setUp && `${setUp.node}, ${setUp.runs}`,
  ];
}

function table({ heading, rows }) {
  const lines = [HEADINGS, ...rows.map(cellsOf)].map((cells) => cells.map((cell) => cell || "–"));
  const widths = HEADINGS.map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const rule = widths.map((width) => "-".repeat(width));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [`### ${heading}`, "", ...lines.toSpliced(1, 0, rule).map(line)].join("\n");
}

function summary(rows) {
  const setUps = rows.flatMap(({ setUp }) => setUp ?? []);
  const list = (read) => [...new Set(setUps.flatMap(read))].join("; ");
  const judged = rows.filter(({ verdict }) => verdict);
  return [
    `- Hardware: ${list(({ machine, procs }) => `${machine}, GOMAXPROCS=${procs}`)}`,
    `- Versions: ${list(({ node, versions }) => [`Node ${node}`, ...versions])}`,
    `- Targets met: ${judged.filter(({ verdict }) => verdict === "met").length} of the ${judged.length} below`,
  ].join("\n");
}

/** The sections in Markdown. */
export function tables(sections) {
  return [summary(sections.flatMap(({ rows }) => rows)), ...sections.map(table)].join("\n\n");
}
