// The keys on a box: confirming an offer, removing, and moving with the arrows.

import { frameAt, stillOf } from "./frames.js";
import { toast } from "./notices.js";
import { chooseNext, dismiss, offered, proposed } from "./offers.js";
import { explainNoStill, saveDraft, shifted } from "./pointer.js";
import { save } from "./saving.js";
import { state, update, watch } from "./state.js";
import { activePanel, views } from "./views.js";

let joins = false; // One spell of nudging is one step to undo.

/** An act on the active view's canonical frame, once that is on the screen. */
export const onStill =
  (act) =>
  async (...given) => {
    const view = activePanel();
    const isStill = view && stillOf(view.facts, frameAt(state.sheet, view.facts, state.time_ms));
    if (isStill) await view.follow();
    return isStill && view.still ? act(view, view.still, ...given) : explainNoStill();
  };

/** Waits for the model, if it is still at work on this frame. */
async function offerOf(view) {
  await view.follow();
  const { still, facts, element } = view;
  if (!still || still.box || element.hidden || !state.overlays) return null;
  if (!still.offers.length) await proposed(state.sheet, facts, still);
  return offered(state.sheet, facts, still).offer;
}

function saveOffer(view, { box_px, source }, options) {
  const change = { set: "box", view: view.name, index: view.still.index, box_px, source };
  return save(state.sheet.id, "box", change, options);
}

function saveRay({ name, still: { index, ray } }, options) {
  return save(state.sheet.id, "ray", { set: "ray", view: name, index, ray_px: ray }, options);
}

/** A ray that was left on another frame comes before the box. */
export const confirm = onStill(async (view) => {
  if (view.still.ray) return saveRay(view);
  const offer = await offerOf(view);
  return offer ? saveOffer(view, offer) : toast(`No proposal is shown in ${view.name}.`);
});

export async function confirmAll() {
  let [rays, boxes] = [0, 0];
  for (const view of views) {
    await view.follow();
    if (view.still?.ray && !view.element.hidden) await saveRay(view, { joins: rays++ > 0 });
  }
  for (const view of views) {
    const offer = await offerOf(view);
    if (offer) await saveOffer(view, offer, { joins: boxes++ > 0 });
  }
  if (!rays && !boxes) toast("No proposal is shown.");
}

export const nextOffer = onStill((view, still) => chooseNext(state.sheet, view.facts, still));

export const removeBox = onStill((view, still) => {
  if (still.box?.by === "simulator")
    return toast("The simulator’s box can be redrawn, but not removed.");
  if (!still.box) dismiss(state.sheet, view.facts, still);
  if (!still.box && !still.offers.length) return null;
  const change = { set: "box", view: view.name, index: still.index, box_px: null };
  return save(state.sheet.id, "removal of the box", change);
});

export const toggleNudging = onStill(async (view) => {
  await endNudge();
  joins = false;
  update({ nudging: !state.nudging, overlays: true });
  if (state.nudging) await offerOf(view);
});

/** Where the first arrow puts a box, if there is none: at the gaze, or else in the middle. */
function seed({ lens, shown }) {
  const [width, height] = lens.size_px;
  const [x, y] = shown.cues.gaze_px ?? [width / 2, height / 2];
  return [x - width / 20, y - width / 20, x + width / 20, y + width / 20];
}

/** A tap moves by a pixel or so of the screen, and a held key faster. */
export const nudge = onStill((view, { index }, direction, { shiftKey, repeat }) => {
  const by_px = direction.map((step) => (step * (repeat ? 6 : 1.5)) / view.lens.scale);
  const grip = [!shiftKey, !shiftKey, true, true];
  const { box_px = seed(view), source } = view.box ?? {};
  const moved_px = shifted(box_px, grip, by_px, view.lens.size_px);
  const change = { set: "box", view: view.name, index, box_px: moved_px, source, moved: true };
  update({ draft: { id: state.sheet.id, change, byKeys: true } });
});

export async function endNudge() {
  if (!state.draft?.byKeys) return;
  await saveDraft(state.draft, { joins });
  joins = true;
}

watch(["view", "time_ms"], () => update({ nudging: false }));
