// Corrections of the pointing ray and of the speaker, and regions to blur.

import { onStill } from "./boxes.js";
import { activeView } from "./frames.js";
import { toast } from "./notices.js";
import { save } from "./saving.js";
import { state, update } from "./state.js";

/** A tool changes what the next press on a picture does. */
export const toggleTool = (tool) => () =>
  update({ tool: state.tool === tool ? null : tool, overlays: true });

/** Removes the ray that is shown. Pressed again, it brings the tracker's back. */
export const removeRay = onStill((view, { index }) => {
  update({ tool: null });
  const ray_px = view.shown.cues?.drawn === "none" ? null : "none";
  return save(state.sheet.id, "ray", { set: "ray", view: view.name, index, ray_px });
});

export const nextSpeaker = onStill((view, { index }) =>
  save(state.sheet.id, "speaker", { set: "speaker", view: view.name, index }),
);

export function removeLastRegion() {
  const box_px = activeView()?.blur.at(-1);
  if (!box_px) return toast(`${state.view} has no region to blur.`);
  return save(state.sheet.id, "region to blur", {
    set: "blur",
    view: state.view,
    box_px,
    remove: true,
  });
}
