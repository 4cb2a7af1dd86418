// The shapes that lie over a picture: rays, the gaze, people, regions to blur, and a box.

import { svg } from "./dom.js";
import { whose } from "./wording.js";

const HANDLE_PX = 5;

/** From the ray's origin to the edge of the picture. */
function rayShape([x0, y0, x1, y1, source], lens) {
  const reach = (from, through, size) =>
    through === from ? Infinity : ((through > from ? size : 0) - from) / (through - from);
  const length = Math.max(
    1,
    Math.min(reach(x0, x1, lens.size_px[0]), reach(y0, y1, lens.size_px[1])),
  );
  const ends = lens.toStage([x0, y0, x0 + length * (x1 - x0), y0 + length * (y1 - y0)]);
  return svg("polyline", { class: source, points: ends.join(" ") });
}

export function cueShapes({ rays, gaze_px }, lens) {
  const shapes = rays.map((ray) => rayShape(ray, lens));
  if (!gaze_px) return shapes;
  const [cx, cy] = lens.toStage(gaze_px);
  return [...shapes, ...[11, 1].map((r) => svg("circle", { class: "gaze", cx, cy, r }))];
}

function rectangle(box_px, name, lens) {
  const [x1, y1, x2, y2] = lens.toStage(box_px);
  return svg("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1, class: name });
}

export const regionShapes = (regions, lens) =>
  regions.map((each) => rectangle(each, "region", lens));

export const peopleShapes = (people, lens) =>
  people.map(({ box_px, speaks }) => rectangle(box_px, speaks ? "person speaks" : "person", lens));

/** `kind` is "box", "offer", or "ghost" for the box of another frame. */
export function boxShapes(box_px, kind, lens) {
  const [x1, y1, x2, y2] = lens.toStage(box_px);
  const layers = kind === "ghost" ? [kind] : ["casing", kind]; // seen on any background
  const corners = kind === "box" ? [x1, x2].flatMap((x) => [y1, y2].map((y) => [x, y])) : [];
  const square = { class: "handle", width: HANDLE_PX, height: HANDLE_PX };
  const handle = ([x, y]) => svg("rect", { ...square, x: x - HANDLE_PX / 2, y: y - HANDLE_PX / 2 });
  return [...layers.map((name) => rectangle(box_px, name, lens)), ...corners.map(handle)];
}

/** An annotator's box. The names alternate between above and below, so that both can be read. */
export function namedBox(box_px, name, number, lens) {
  const [x, top, , bottom] = lens.toStage(box_px);
  const label = svg("text", { x, y: number % 2 ? bottom + 14 : top - 5, class: whose(number) });
  label.textContent = name;
  return [rectangle(box_px, whose(number), lens), label];
}
