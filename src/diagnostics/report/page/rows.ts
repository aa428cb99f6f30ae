/** The rows of the timeline. */
import { formatDuration } from "../common.ts";
import type { PackedTrack } from "../data.ts";
import { COUNTER_COLOR, colorOfGroup, colorOfLabel, colorOfState } from "./colors.ts";
import { counterLayer, type Layer, type Style, sliceLayer } from "./layers.ts";
import { groupIndexes, groupOf, lifeOf, nameOf, report, unpackSeries } from "./report.ts";

export interface Row {
  name: string;
  height: number;
  /** It is the first of its kind. */
  startsSection?: boolean;
  /** From back to front. */
  layers: Layer[];
}

const goroutineStyle: Style = {
  color: (goroutine) => colorOfGroup(groupIndexes[goroutine]),
  label: (goroutine) => groupOf(goroutine).name,
  describe: (goroutine, duration) => ({
    text: `${nameOf(goroutine)} ran for ${formatDuration(duration)}\n${groupOf(goroutine).source}`,
    goroutine,
  }),
};

function namedStyle(names: string[], color: Style["color"]): Style {
  return {
    color,
    label: (index) => names[index],
    describe: (index, duration) => ({ text: names[index] + (duration > 0 ? `, ${formatDuration(duration)}` : "") }),
  };
}

/** A thread that was stuck gets a second line, which shows when. */
function trackRow({ name, ...track }: PackedTrack): Row {
  const [slices, stalls] = [unpackSeries(track.slices), unpackSeries(track.stalls)];
  const labelStyle = namedStyle(report.labels, colorOfLabel);
  const marks = unpackSeries(track.marks);
  if (name === "main" || name === "monitor") return { name, height: 20, layers: [sliceLayer(marks, 6, 9, labelStyle)] };
  const layers = [sliceLayer(marks, 2, 5, labelStyle), sliceLayer(slices, 8, 18, goroutineStyle)];
  if (stalls.starts.length === 0) return { name, height: 29, layers };
  return { name, height: 45, layers: [...layers, sliceLayer(stalls, 27, 15, labelStyle)] };
}

export function lifeRow(goroutine: number): Row {
  const layer = sliceLayer(lifeOf(goroutine), 6, 18, namedStyle(report.states, colorOfState));
  return { name: nameOf(goroutine), height: 30, layers: [layer] };
}

export function trackRows(): Row[] {
  const counters = report.counters.map(({ name, series }) => ({
    name,
    height: 22,
    layers: [counterLayer(unpackSeries(series), 3, 17, COUNTER_COLOR)],
  }));
  return [report.processors.map(trackRow), report.threads.map(trackRow), counters].flatMap((rows) =>
    rows.map((row, index) => ({ ...row, startsSection: index === 0 })),
  );
}
