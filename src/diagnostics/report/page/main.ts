/** The script of the report page. */
import { counted, formatDuration } from "../common.ts";
import { showBreakdown } from "./breakdown.ts";
import { addControls } from "./controls.ts";
import { byId, element } from "./dom.ts";
import { groupIndexes, report } from "./report.ts";
import { Timeline } from "./timeline.ts";
import { showWaits } from "./waits.ts";

const { program, duration, procs, events, droppedEvents } = report.summary;
const facts = [counted(procs, "P"), counted(groupIndexes.length, "goroutine"), counted(events, "event")];
document.title = `${program} · gosched trace`;
document.querySelector("h1")?.append(program);
byId("summary").append(
  `${[formatDuration(duration), ...facts].join(" · ")} · `,
  droppedEvents === 0 ? "none dropped" : element("span", "warning", `${counted(droppedEvents, "older event")} dropped`),
);

const timeline = new Timeline(byId("timeline"));
addControls(timeline);
showWaits(timeline);
showBreakdown(timeline);
