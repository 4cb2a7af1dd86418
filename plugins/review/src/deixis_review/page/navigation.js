// Opens interactions, and fetches the next ones before they are asked for.

import { askJson } from "./api.js";
import { $, clamp } from "./dom.js";
import { frameAt, openingTime } from "./frames.js";
import { toast } from "./notices.js";
import { state, update } from "./state.js";
import { frameOf, sheetOf, soundOf } from "./store.js";

const AHEAD = 3;
let opening = false;
let listings = 0;

export const upcoming = () => {
  const at = state.ids.indexOf(state.wanted);
  return state.ids.slice(at + 1, at + 1 + AHEAD);
};

async function withPictures(id) {
  const sheet = await sheetOf(id);
  await Promise.allSettled(
    sheet.views.map((view) => {
      const index = frameAt(sheet, view, openingTime(sheet));
      return index === null ? null : frameOf(sheet.session, view.name, index);
    }),
  );
  return sheetOf(id); // an edit may have been saved meanwhile
}

/** While a key is held, only the last one asked for is loaded. */
export async function open(id) {
  update({ wanted: id });
  if (opening) return;
  opening = true;
  while (state.wanted !== (state.sheet?.id ?? null)) {
    const { wanted } = state;
    try {
      const sheet = wanted && (await withPictures(wanted));
      if (wanted === state.wanted) show(sheet);
    } catch (error) {
      if (wanted !== state.wanted) continue;
      update({ sheet: null, problem: error.message });
      break;
    }
  }
  opening = false;
  for (const next of upcoming())
    await withPictures(next)
      .then(soundOf)
      .catch(() => {});
}

function show(sheet) {
  history.replaceState(null, "", sheet ? `#${encodeURIComponent(sheet.id)}` : location.pathname);
  const names = sheet?.views.map((view) => view.name) ?? [];
  const view = names.includes(state.view) ? state.view : (names[0] ?? state.view);
  const time_ms = sheet ? openingTime(sheet) : 0;
  update({ sheet, view, time_ms, draft: null, nudging: false, problem: null });
}

/** Applies the filter. `keep` stays in the list and is opened, whether or not it passes. */
export async function relist(keep = "") {
  const listing = ++listings;
  const query = { show: $("#show").value, search: $("#search").value, keep };
  try {
    const { ids, progress, study } = await askJson(["worklist"], { query });
    if (listing !== listings) return;
    update({ ids, progress, study, problem: null });
    const id = [keep, state.wanted].find((each) => ids.includes(each));
    if (keep && id !== keep) toast(`This study has no interaction ${keep}.`);
    await open(id ?? ids[0] ?? null);
  } catch (error) {
    update({ sheet: null, problem: error.message });
  }
}

export const jumpTo = (id) => (state.ids.includes(id) ? open(id) : relist(id));

export function move(by) {
  const { ids, wanted } = state;
  const id = ids[clamp(ids.indexOf(wanted) + by, 0, ids.length - 1)];
  if (id === wanted) toast(`This is the ${by > 0 ? "last" : "first"} in the list.`);
  if (id) open(id);
}

/** After the last verdict of a pass come the ones that were skipped. */
export function moveOn() {
  if (state.wanted !== state.ids.at(-1) || $("#show").value !== "open") return move(1);
  return relist();
}
