/** Drawing one series. The work grows with the width of the canvas, and hardly with the number of slices. */
import { countUpTo } from "../common.ts";
import type { Series } from "./report.ts";

/** The stretch of time that is shown, and where. */
export interface View {
  start: number;
  /** Microseconds in a pixel. */
  scale: number;
  left: number;
  width: number;
}

export interface Layer {
  /** From the top of its row. */
  top: number;
  height: number;
  draw(context: CanvasRenderingContext2D, view: View, y: number): void;
  /** What is at `time`, give or take `slack`. */
  inspect(time: number, slack: number): { text: string; goroutine?: number } | undefined;
}

export interface Style {
  color(value: number): string;
  label(value: number): string;
  describe(value: number, duration: number): { text: string; goroutine?: number };
}

const LABEL_WIDTH = 36;

export function fitText(context: CanvasRenderingContext2D, text: string, width: number): string {
  const full = context.measureText(text).width;
  if (full <= width) return text;
  const characters = [...text];
  return `${characters.slice(0, Math.max(Math.floor((characters.length * width) / full) - 2, 0)).join("")}…`;
}

export function sliceLayer({ starts, durations, values }: Series, top: number, height: number, style: Style): Layer {
  const totals = new Float64Array(starts.length + 1);
  for (let index = 0; index < starts.length; index++) totals[index + 1] = totals[index] + durations[index];

  function drawWide(context: CanvasRenderingContext2D, view: View, y: number, index: number): void {
    const x = Math.max((starts[index] - view.start) / view.scale, 0);
    const width = Math.min((starts[index] + durations[index] - view.start) / view.scale, view.width) - x;
    if (width <= 0) return;
    context.fillStyle = style.color(values[index]);
    context.fillRect(view.left + x, y, width > 4 ? width - 1 : width, height);
    if (width < LABEL_WIDTH) return;
    context.fillStyle = "#fff";
    context.fillText(fitText(context, style.label(values[index]), width - 10), view.left + x + 5, y + height / 2 + 0.5);
  }

  /** One column stands for all the slices that start in it, and is paler the less of it they fill. */
  function drawColumn(context: CanvasRenderingContext2D, view: View, y: number, first: number): number {
    const x = Math.floor((starts[first] - view.start) / view.scale);
    let end = Math.max(countUpTo(starts, view.start + (x + 1) * view.scale), first + 1);
    if (durations[end - 1] >= view.scale) end--;
    const filled = totals[end] - totals[first];
    const typical = Math.min(countUpTo(totals, totals[first] + filled / 2), end) - 1;
    context.fillStyle = style.color(values[typical]);
    context.globalAlpha = filled === 0 ? 1 : Math.min(0.3 + (0.7 * filled) / view.scale, 1);
    if (x >= 0) context.fillRect(view.left + x, y, 1, height);
    context.globalAlpha = 1;
    return end;
  }

  return {
    top,
    height,
    draw(context, view, y) {
      const end = view.start + view.width * view.scale;
      for (
        let index = Math.max(countUpTo(starts, view.start) - 1, 0);
        index < starts.length && starts[index] <= end;
      ) {
        if (durations[index] >= view.scale) drawWide(context, view, y, index++);
        else index = drawColumn(context, view, y, index);
      }
    },
    inspect(time, slack) {
      const before = countUpTo(starts, time) - 1;
      const index = starts[before] + durations[before] + slack >= time ? before : before + 1;
      return starts[index] - slack <= time ? style.describe(values[index], durations[index]) : undefined;
    },
  };
}

/** Each column shows the highest value in it. */
export function counterLayer({ starts, values }: Series, top: number, height: number, color: string): Layer {
  const highest = (values as Uint32Array).reduce((most, value) => Math.max(most, value), 1);
  return {
    top,
    height,
    draw(context, view, y) {
      context.fillStyle = color;
      let next = countUpTo(starts, view.start);
      for (let x = 0; x < view.width; x++) {
        let value = next === 0 ? 0 : values[next - 1];
        for (const end = view.start + (x + 1) * view.scale; next < starts.length && starts[next] <= end; next++)
          value = Math.max(value, values[next]);
        const level = Math.ceil((height * value) / highest);
        if (level > 0) context.fillRect(view.left + x, y + height - level, 1, level);
      }
    },
    inspect: (time) => ({ text: `${values[countUpTo(starts, time) - 1] ?? 0}, and at most ${highest}` }),
  };
}
