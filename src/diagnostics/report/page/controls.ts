/** Mouse, touch and keys for the timeline. */
import { byId } from "./dom.ts";
import type { Timeline } from "./timeline.ts";

const CLICK_PIXELS = 3;
const KEY_PIXELS = 120;
const PIXELS_PER_LINE = 30;

function showTooltip(text: string | undefined, { clientX, clientY }: MouseEvent): void {
  const tooltip = byId("tooltip");
  tooltip.hidden = text === undefined;
  tooltip.textContent = text ?? "";
  tooltip.style.left = `${Math.max(Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 24), 0)}px`;
  tooltip.style.top = `${clientY + 16}px`;
}

export function addControls(timeline: Timeline): void {
  const { canvas } = timeline;
  let drag: { from: number; at: number } | undefined;

  function onWheel(event: WheelEvent): void {
    // Over the names, the wheel scrolls.
    if (event.offsetX < timeline.view.left) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) timeline.pan(unit * event.deltaX);
    else timeline.zoom(Math.exp((-unit * event.deltaY) / 300), event.offsetX);
  }
  canvas.addEventListener("wheel", onWheel, { passive: false });
  canvas.addEventListener("pointerdown", ({ clientX, pointerId }) => {
    drag = { from: clientX, at: clientX };
    canvas.setPointerCapture(pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    showTooltip(drag === undefined ? timeline.inspect(event.offsetX, event.offsetY)?.text : undefined, event);
    if (drag === undefined) return;
    timeline.pan(drag.at - event.clientX);
    drag.at = event.clientX;
  });
  canvas.addEventListener("pointerup", ({ clientX, offsetX, offsetY }) => {
    const isClick = drag !== undefined && Math.abs(clientX - drag.from) <= CLICK_PIXELS;
    const goroutine = isClick ? timeline.inspect(offsetX, offsetY)?.goroutine : undefined;
    if (goroutine !== undefined) timeline.follow(goroutine);
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = undefined;
  });
  canvas.addEventListener("pointerleave", (event) => showTooltip(undefined, event));

  const [zoomIn, zoomOut] = [() => timeline.zoom(2), () => timeline.zoom(0.5)];
  const showAll = (): void => timeline.show(0, Number.POSITIVE_INFINITY);
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("zoom-all").addEventListener("click", showAll);
  const keys: Record<string, (() => void) | undefined> = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    "0": showAll,
    ArrowLeft: () => timeline.pan(-KEY_PIXELS),
    ArrowRight: () => timeline.pan(KEY_PIXELS),
  };
  canvas.addEventListener("keydown", ({ key }) => keys[key]?.());
}
