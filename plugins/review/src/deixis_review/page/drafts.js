// Saves the box that is being drawn.

import { toast } from "./notices.js";
import { save } from "./saving.js";
import { state, update } from "./state.js";

export const explainNoStill = () =>
  toast("A box goes on the canonical frame. Press M to go there, or C to make it this one.");

/** The draft stays on the screen until the saved box can take its place. */
export async function commitDraft(options) {
  const { draft } = state;
  if (!draft) return;
  const { id, view, index, box_px } = draft;
  await save(id, "box", { set: "box", view, index, box_px }, options);
  if (state.draft === draft) update({ draft: null });
}
