// The keys on a box: confirming an offer, removing, and moving with the arrows.

import { commitDraft, explainNoStill } from "./drafts.js";
import { toast } from "./notices.js";
import { chooseNext, dismiss, offered } from "./offers.js";
import { shifted } from "./pointer.js";
import { save } from "./saving.js";
import { state, update, watch } from "./state.js";
import { activePanel, views } from "./views.js";

let joins = false; // One spell of nudging is one step to undo.

const onStill = (act) => () => {
  const view = activePanel();
  return view?.still ? act(view, view.still) : explainNoStill();
};

const offerOf = ({ still, facts, element }) =>
  still &&
  !still.box &&
  !element.hidden &&
  state.overlays &&
  offered(state.sheet, facts, still).offer;

function saveOffer(view, options) {
  const { box_px, source } = offerOf(view);
  save(
    state.sheet.id,
    "box",
    { set: "box", view: view.name, index: view.still.index, box_px, source },
    options,
  );
}

export const confirm = onStill((view) =>
  offerOf(view) ? saveOffer(view) : toast(`No proposal is shown in ${view.name}.`),
);

export function confirmAll() {
  const offering = views.filter(offerOf);
  if (!offering.length) toast("No proposal is shown.");
  offering.forEach((view, at) => saveOffer(view, { joins: at > 0 }));
}

export const nextOffer = onStill((view, still) => chooseNext(state.sheet, view.facts, still));

export const removeBox = onStill((view, still) => {
  if (still.box?.by === "simulator")
    return toast("The simulator’s box can be redrawn, but not removed.");
  if (!still.box) dismiss(state.sheet, view.facts, still);
  if (!still.box && !still.offers.length) return null;
  return save(state.sheet.id, "removal of the box", {
    set: "box",
    view: view.name,
    index: still.index,
    box_px: null,
  });
});

export const toggleNudging = onStill(() => {
  joins = false;
  update({ nudging: !state.nudging, overlays: true });
});

/** Where the first arrow puts a box, if there is none: at the gaze, or else in the middle. */
function seed({ lens, shown }) {
  const [width, height] = lens.size_px;
  const [x, y] = shown.cues.gaze_px ?? [width / 2, height / 2];
  return [x - width / 20, y - width / 20, x + width / 20, y + width / 20];
}

/** A tap moves by a pixel or so of the screen, and a held key faster. */
export function nudge(direction, { resize, held }) {
  const view = activePanel();
  if (!view?.still) return;
  const by_px = direction.map((step) => (step * (held ? 6 : 1.5)) / view.lens.scale);
  const box_px = shifted(
    view.box_px ?? seed(view),
    [!resize, !resize, true, true],
    by_px,
    view.lens.size_px,
  );
  update({ draft: { id: state.sheet.id, view: view.name, index: view.still.index, box_px } });
}

addEventListener("keyup", ({ key }) => {
  if (!state.nudging || !key.startsWith("Arrow")) return;
  commitDraft({ joins });
  joins = true;
});

watch(["view", "time_ms"], () => update({ nudging: false }));
