// The mouse on a picture: draws, moves and resizes the box, zooms and pans.

import { clamp, drag } from "./dom.js";
import { commitDraft, explainNoStill } from "./drafts.js";
import { seek } from "./player.js";
import { settled, state, update } from "./state.js";

const REACH = 6;
const SLIP = 4; // A press that moves less than this is a click.

/** Which of x1, y1, x2, y2 a press at this point of the stage would move; null if it draws anew. */
function gripAt(view, point) {
  if (!view.box_px || !state.overlays) return null;
  const box = view.lens.toStage(view.box_px);
  if (point.some((value, axis) => value < box[axis] - REACH || value > box[axis + 2] + REACH))
    return null;
  const inward = (axis) => Math.min(REACH, (box[axis + 2] - box[axis]) / 4);
  const edges = box.map((edge, at) => (at < 2 ? 1 : -1) * (point[at % 2] - edge) <= inward(at % 2));
  if (edges.includes(true)) return edges;
  // A wrong proposal may cover the object, which then has to be drawn inside it.
  return view.still.box ? edges.fill(true) : null;
}

function cursorFor(grip) {
  if (!grip) return "crosshair";
  const [west, north, east, south] = grip;
  if (west && east) return "move";
  return `${north ? "n" : south ? "s" : ""}${west ? "w" : east ? "e" : ""}-resize`;
}

/** The box with its gripped edges shifted. Moved as a whole, it keeps its size. */
export function shifted(box_px, grip, by_px, size_px) {
  const by = by_px.map((step, axis) =>
    grip[axis] && grip[axis + 2]
      ? clamp(step, -box_px[axis], size_px[axis] - box_px[axis + 2])
      : step,
  );
  const [x1, y1, x2, y2] = box_px.map((edge, at) =>
    clamp(edge + grip[at] * by[at % 2], 0, size_px[at % 2]),
  );
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

export function followPointer(view) {
  const { stage, lens } = view;
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = stage.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };

  function pan(down) {
    const held_px = lens.toImage(pointOf(down));
    const move = (event) => {
      lens.hold(held_px, pointOf(event));
      view.paint();
    };
    drag(stage, down, move, () => {});
  }

  function draw(down) {
    const [{ id }, { still }, grip] = [state.sheet, view, gripAt(view, pointOf(down))];
    const from_px = lens.toImage(pointOf(down));
    const box_px = grip ? view.box_px : [...from_px, ...from_px];
    let moved = false;
    const move = (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLIP;
      if (!moved || !still || state.sheet?.id !== id) return;
      const by_px = lens.toImage(pointOf(event)).map((value, axis) => value - from_px[axis]);
      const drawn_px = shifted(box_px, grip ?? [false, false, true, true], by_px, lens.size_px);
      update({
        overlays: true,
        draft: { id, view: view.name, index: still.index, box_px: drawn_px },
      });
    };
    drag(stage, down, move, (released) => {
      if (moved && !still) explainNoStill();
      else if (moved && released) commitDraft();
      else if (moved) update({ draft: null });
    });
  }

  stage.addEventListener("pointerdown", (down) => {
    if (!settled() || !view.shown.bitmap) return;
    if (state.playing === "video") seek(state.time_ms);
    if (down.shiftKey || down.button === 1) pan(down);
    else if (down.button === 0) draw(down);
  });
  stage.addEventListener("pointermove", (event) => {
    if (!event.buttons)
      stage.style.cursor = view.still ? cursorFor(gripAt(view, pointOf(event))) : "";
  });
  const zoom = (event) => {
    event.preventDefault();
    lens.zoomAt(pointOf(event), Math.exp(-clamp(event.deltaY, -60, 60) / 250));
    view.paint();
  };
  stage.addEventListener("wheel", zoom, { passive: false });
}
