// Adding, splitting and merging interactions.

import { open } from "./navigation.js";
import { toast } from "./notices.js";
import { seek } from "./player.js";
import { save } from "./saving.js";
import { state } from "./state.js";
import { edgeHere } from "./timing.js";

async function repair(id, what, change, report) {
  const sheet = await save(id, what, change);
  if (!sheet) return;
  await open(sheet.id);
  seek(sheet.opening_ms);
  toast(sheet.status === "withheld" ? `${report} Its time stays withheld.` : report);
}

export const split = () =>
  repair(
    state.sheet.id,
    "split",
    { set: "split", ...edgeHere("start") },
    "Split in two. The second part follows the first in the list.",
  );

export const merge = (neighbour) => () =>
  repair(state.sheet.id, "merge", { set: "merge", neighbour }, `Merged with the ${neighbour} one.`);

/** `id` is the session, or any of its interactions. */
export const add = (id, at_ms, end_ms) =>
  repair(id, "new interaction", { set: "add", at_ms, end_ms }, "Added an interaction.");
