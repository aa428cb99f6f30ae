/** Where the time went: for each group of goroutines, and inside a group, for each goroutine. */
import { addTimes, counted, formatDuration } from "../common.ts";
import { State } from "../data.ts";
import { colorOfGroup, colorOfState } from "./colors.ts";
import { byId, choose, element, row, showPaged, swatch } from "./dom.ts";
import { groupIndexes, history, nameOf, report } from "./report.ts";
import type { Timeline } from "./timeline.ts";

const PAGE_SIZE = 20;
/** A smaller share of a lifetime is in the bar, but is not spelled out. */
const NOTABLE = 0.001;

function timesOf(goroutines: number[]): Float64Array {
  const totals = new Float64Array(report.states.length);
  for (const goroutine of goroutines) addTimes(history, goroutine, 0, report.summary.duration, totals);
  totals[State.Ended] = 0;
  return totals;
}

function lifetimeOf(goroutine: number): number {
  const [first, last] = [history.offsets[goroutine], history.offsets[goroutine + 1] - 1];
  return (history.states[last] === State.Ended ? history.times[last] : report.summary.duration) - history.times[first];
}

function summarise(goroutines: number[], ...title: Node[]): Node[] {
  const times = timesOf(goroutines);
  const total = times.reduce((sum, time) => sum + time, 0);
  const [bar, parts] = [element("span", "bar"), element("span", "note")];
  times.forEach((time, state) => {
    if (time === 0) return;
    const segment = element("span", "");
    Object.assign(segment.style, { width: `${(100 * time) / total}%`, background: colorOfState(state) });
    bar.append(segment);
    if (state === State.Running || time >= NOTABLE * total)
      parts.append(
        element("span", "part", swatch(colorOfState(state)), `${report.states[state]} ${formatDuration(time)}`),
      );
  });
  return [element("span", "title", ...title, element("span", "total", formatDuration(total))), bar, parts];
}

export function showBreakdown(timeline: Timeline): void {
  const groups = report.groups.map((group, index) => ({ ...group, index, members: [] as number[], total: 0 }));
  groupIndexes.forEach((group, goroutine) => {
    groups[group].members.push(goroutine);
    groups[group].total += lifetimeOf(goroutine);
  });
  groups.sort((a, b) => b.total - a.total);

  function follow(node: HTMLElement, goroutine: number): void {
    choose(node);
    timeline.follow(goroutine);
  }

  function renderMember(goroutine: number): HTMLElement {
    const title = element("span", "name", nameOf(goroutine));
    return row("member", (node) => follow(node, goroutine), ...summarise([goroutine], title));
  }

  function renderGroup({ name, source, sites, index, members }: (typeof groups)[number]): HTMLElement {
    const list = element("div", "");
    function toggle(node: HTMLElement): void {
      if (members.length === 1) follow(node, members[0]);
      else if (list.hasChildNodes()) list.replaceChildren();
      else
        showPaged(
          list,
          members.sort((a, b) => lifetimeOf(b) - lifetimeOf(a)),
          PAGE_SIZE,
          renderMember,
        );
    }
    const title = element("b", "name", swatch(colorOfGroup(index)), name);
    const count = members.length === 1 ? `#${members[0] + 1}` : counted(members.length, "goroutine");
    const heading = row("group", toggle, ...summarise(members, title, element("span", "note", `${count} · ${source}`)));
    heading.title = sites.map((site) => `Started at ${site}`).join("\n");
    return element("div", "", heading, list);
  }

  const filter = byId("filter") as HTMLInputElement;
  function showMatches(): void {
    const text = filter.value.toLowerCase();
    const matches = groups.filter(({ name, source }) => `${name}\n${source}`.toLowerCase().includes(text));
    showPaged(byId("breakdown"), matches, PAGE_SIZE, renderGroup);
    if (matches.length === 0) byId("breakdown").append(element("p", "row note", "No goroutines."));
  }
  filter.addEventListener("input", showMatches);
  showMatches();
}
