/** The canvas. It is as tall as its scrolling box, and draws only the rows that show. */
import { fitText, type Layer, type View } from "./layers.ts";
import { report } from "./report.ts";
import { lifeRow, type Row, trackRows } from "./rows.ts";

const NAMES_WIDTH = 132;
const MARGIN = 14;
const AXIS_HEIGHT = 24;
const TICK_SPACING = 110;
const SHORTEST_SPAN = 1;

export class Timeline {
  readonly canvas: HTMLCanvasElement;
  private readonly box: HTMLElement;
  private readonly tracks = trackRows();
  /** The goroutine that is followed. Its row stays at the top. */
  private followed: Row | undefined;
  private highlight: [start: number, end: number] | undefined;
  private start = 0;
  private span = Math.max(report.summary.duration, SHORTEST_SPAN);
  private isDrawDue = false;

  constructor(box: HTMLElement) {
    this.box = box;
    this.canvas = box.querySelector("canvas") as HTMLCanvasElement;
    box.addEventListener("scroll", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  get view(): View {
    const width = Math.max(this.box.clientWidth - NAMES_WIDTH - MARGIN, 1);
    return { start: this.start, scale: this.span / width, left: NAMES_WIDTH, width };
  }

  show(start: number, span: number): void {
    const { duration } = report.summary;
    this.span = Math.max(Math.min(span, duration), SHORTEST_SPAN);
    this.start = Math.max(Math.min(start, duration - this.span), 0);
    this.redraw();
  }

  /** The time under `x` stays where it is. */
  zoom(factor: number, x = NAMES_WIDTH + this.view.width / 2): void {
    const share = (x - NAMES_WIDTH) / this.view.width;
    const span = Math.max(this.span / factor, SHORTEST_SPAN);
    this.show(this.start + share * (this.span - span), span);
  }

  pan(pixels: number): void {
    this.show(this.start + pixels * this.view.scale, this.span);
  }

  follow(goroutine: number, highlight?: [start: number, end: number]): void {
    this.followed = lifeRow(goroutine);
    this.highlight = highlight;
    this.redraw();
  }

  private get headerHeight(): number {
    return AXIS_HEIGHT + (this.followed?.height ?? 0);
  }

  /** The rows that scroll and can be seen, with their tops. */
  private visibleTracks(): [Row, number][] {
    const { scrollTop, clientHeight } = this.box;
    const placed: [Row, number][] = [];
    let y = this.headerHeight - scrollTop;
    for (const row of this.tracks) {
      if (y + row.height > this.headerHeight && y < clientHeight) placed.push([row, y]);
      y += row.height;
    }
    return placed;
  }

  inspect(x: number, y: number): ReturnType<Layer["inspect"]> {
    const { start, scale, left } = this.view;
    const rows = y < this.headerHeight ? [[this.followed, AXIS_HEIGHT] as const] : this.visibleTracks();
    for (const [row, top] of x < left ? [] : rows) {
      const layer = row?.layers.find((layer) => y >= top + layer.top - 1 && y < top + layer.top + layer.height);
      if (layer !== undefined) return layer.inspect(start + (x - left) * scale, 2 * scale);
    }
    return undefined;
  }

  private redraw(): void {
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    requestAnimationFrame(() => {
      this.isDrawDue = false;
      this.draw();
    });
  }

  private resize(): CanvasRenderingContext2D {
    const { canvas, box } = this;
    const content = this.tracks.reduce((height, row) => height + row.height, this.headerHeight + 4);
    (canvas.parentElement as HTMLElement).style.height = `${content}px`;
    canvas.style.height = `${box.clientHeight}px`;
    canvas.width = Math.round(box.clientWidth * devicePixelRatio);
    canvas.height = Math.round(box.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d") as CanvasRenderingContext2D;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px system-ui, sans-serif";
    context.textBaseline = "middle";
    return context;
  }

  /** Round times, with just enough digits to tell them apart. */
  private ticks({ start, scale, left, width }: View): [x: number, text: string][] {
    const power = 10 ** Math.floor(Math.log10(TICK_SPACING * scale));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= TICK_SPACING * scale) ?? 10);
    const [unit, size] = step >= 1e6 ? ["s", 1e6] : ["ms", 1e3];
    const digits = Math.max(-Math.floor(Math.log10(step / size) + 1e-9), 0);
    const ticks: [number, string][] = [];
    for (let count = Math.ceil(start / step); count * step < start + width * scale; count++)
      ticks.push([
        left + Math.round((count * step - start) / scale),
        `${((count * step) / size).toFixed(digits)} ${unit}`,
      ]);
    return ticks;
  }

  private draw(): void {
    const context = this.resize();
    const { view } = this;
    const { clientWidth, clientHeight } = this.box;
    const theme = getComputedStyle(this.box);
    const paint = (variable: string): CanvasRenderingContext2D =>
      Object.assign(context, { fillStyle: theme.getPropertyValue(variable) });
    const drawRow = (row: Row, y: number): void => {
      if (row.startsSection) paint("--line").fillRect(0, y, clientWidth, 1);
      paint("--text").fillText(
        fitText(context, row.name, NAMES_WIDTH - 20),
        MARGIN,
        y + Math.min(row.height / 2 + 1, 17),
      );
      for (const layer of row.layers) layer.draw(context, view, y + layer.top);
    };

    const ticks = this.ticks(view);
    for (const [x] of ticks) paint("--line").fillRect(x, 0, 1, clientHeight);
    for (const [row, y] of this.visibleTracks()) drawRow(row, y);
    paint("--card").fillRect(0, 0, clientWidth, this.headerHeight);
    for (const [x, text] of ticks) {
      paint("--line").fillRect(x, 6, 1, AXIS_HEIGHT);
      paint("--faint").fillText(text, x + 5, AXIS_HEIGHT / 2 + 1);
    }
    if (this.followed !== undefined) {
      paint("--chosen").fillRect(0, AXIS_HEIGHT, clientWidth, this.followed.height);
      drawRow(this.followed, AXIS_HEIGHT);
    }
    for (const time of this.highlight ?? []) {
      const x = Math.round((time - view.start) / view.scale);
      if (x < 0 || x > view.width) continue;
      for (let y = AXIS_HEIGHT; y < clientHeight; y += 6) paint("--text").fillRect(view.left + x, y, 1, 3);
    }
  }
}
