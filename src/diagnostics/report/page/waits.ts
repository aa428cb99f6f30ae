/** The list of the longest waits. */
import { formatDuration } from "../common.ts";
import type { ExplainedWait } from "../data.ts";
import { colorOfState } from "./colors.ts";
import { byId, choose, element, row, showPaged, swatch } from "./dom.ts";
import { nameOf, report } from "./report.ts";
import type { Timeline } from "./timeline.ts";

const PAGE_SIZE = 12;

export function showWaits(timeline: Timeline): void {
  const follow = ({ goroutine, start, duration }: ExplainedWait): void =>
    timeline.follow(goroutine, [start, start + duration]);

  function render(wait: ExplainedWait): HTMLElement {
    const { goroutine, state, start, duration, isOpen, headline, detail } = wait;
    function zoomTo(node: HTMLElement): void {
      choose(node);
      follow(wait);
      timeline.show(start - duration / 4, 1.5 * duration);
      timeline.canvas.scrollIntoView({ block: "nearest" });
    }
    return row(
      "wait",
      zoomTo,
      element("span", "duration", formatDuration(duration) + (isOpen ? "+" : "")),
      element(
        "span",
        "title",
        element("b", "cause", swatch(colorOfState(state)), headline),
        element("span", "", element("span", "note", "delayed "), element("span", "name", nameOf(goroutine))),
      ),
      element("span", "detail", detail),
    );
  }

  const list = byId("waits");
  showPaged(list, report.waits, PAGE_SIZE, render);
  if (report.waits.length === 0) {
    list.append(element("p", "row note", "No wait lasted a millisecond."));
  } else {
    choose(list.firstElementChild as HTMLElement);
    follow(report.waits[0]);
  }
}
