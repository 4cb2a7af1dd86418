// The mouse on a picture: draws the box, a ray or a region, picks the speaker, zooms and pans.

import { clamp, drag } from "./dom.js";
import { toast } from "./notices.js";
import { seek } from "./player.js";
import { inTurn } from "./queue.js";
import { save } from "./saving.js";
import { state, update } from "./state.js";

const REACH = 6;
const SLIP = 4; // A press that moves less than this is a click.
const CALLED = { box: "box", ray: "ray", speaker: "speaker", blur: "region to blur" };

export const explainNoStill = () =>
  toast("That goes on the canonical frame. Press M to go there, or C to make it this one.");

/** The draft stays on the screen until what was saved can take its place. */
export async function saveDraft(draft, options) {
  await save(draft.id, CALLED[draft.change.set], draft.change, options);
  if (state.draft === draft) update({ draft: null });
}

/** Which of x1, y1, x2, y2 a press at this point of the stage would move; null if it draws anew.
 * A box that is only offered has no grips, since the right one is often drawn just beside it. */
function gripAt(view, point) {
  if (!view.box?.isFirm || !state.overlays || state.tool) return null;
  const box = view.lens.toStage(view.box.box_px);
  if (point.some((value, axis) => value < box[axis] - REACH || value > box[axis + 2] + REACH))
    return null;
  const inward = (axis) => Math.min(REACH, (box[axis + 2] - box[axis]) / 4);
  const edges = box.map((edge, at) => (at < 2 ? 1 : -1) * (point[at % 2] - edge) <= inward(at % 2));
  return edges.includes(true) ? edges : edges.fill(true);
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
    const [{ id }, { still, box, facts }, set] = [state.sheet, view, state.tool ?? "box"];
    const [grip, from_px] = [gripAt(view, pointOf(down)), lens.toImage(pointOf(down))];
    const on = { set, view: view.name, ...(set === "blur" ? {} : { index: still?.index }) };
    const isPossible = set === "blur" || Boolean(still);

    function dragged(to_px) {
      if (set === "ray") return { ...on, ray_px: [...from_px, ...to_px] };
      const by_px = to_px.map((value, axis) => value - from_px[axis]);
      const start = grip
        ? [box.box_px, grip]
        : [
            [...from_px, ...from_px],
            [false, false, true, true],
          ];
      const from = grip ? { source: box.source, moved: true } : {};
      return { ...on, box_px: shifted(...start, by_px, lens.size_px), ...from };
    }

    function clicked() {
      if (set === "speaker") return { ...on, point_px: from_px };
      const holds = (box_px) =>
        from_px.every((at, axis) => box_px[axis] <= at && at <= box_px[axis + 2]);
      const box_px = set === "blur" && facts.blur.findLast(holds);
      return box_px ? { ...on, box_px, remove: true } : null;
    }

    let moved = false;
    let draft = null;
    const move = (event) => {
      moved ||=
        set !== "speaker" &&
        Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLIP;
      if (!moved || !isPossible) return;
      draft = { id, change: dragged(lens.toImage(pointOf(event))) };
      update({ overlays: true, draft });
    };
    drag(stage, down, move, (released) => {
      if (!isPossible) return (moved || set === "speaker") && explainNoStill();
      if (!released) return update({ draft: null });
      const change = draft?.change ?? clicked();
      if (!change) return;
      update({ tool: null });
      inTurn(() => saveDraft(draft ?? { id, change }), { steady: true });
    });
  }

  stage.addEventListener("pointerdown", (down) => {
    if (!view.shown.bitmap || view.shown.id !== state.sheet?.id) return;
    if (state.playing === "video") seek(state.time_ms);
    if (down.shiftKey || down.button === 1) pan(down);
    else if (down.button === 0) draw(down);
  });
  stage.addEventListener("pointermove", (event) => {
    if (!event.buttons)
      stage.style.cursor = view.still || state.tool ? cursorFor(gripAt(view, pointOf(event))) : "";
  });
  const zoom = (event) => {
    event.preventDefault();
    lens.zoomAt(pointOf(event), Math.exp(-clamp(event.deltaY, -60, 60) / 250));
    view.paint();
  };
  stage.addEventListener("wheel", zoom, { passive: false });
}
