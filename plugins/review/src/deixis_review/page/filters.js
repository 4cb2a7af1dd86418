// The search and the filter above the list. A reload keeps them.

import { $ } from "./dom.js";
import { relist } from "./navigation.js";
import { inTurn } from "./queue.js";
import { state, watch } from "./state.js";

const TYPING_PAUSE_MS = 150;

const [search, show] = [$("#search"), $("#show")];
let timer = null;

// Not in the address, since a search may hold what a participant said.
export const rememberedFilter = () => JSON.parse(sessionStorage.getItem("filter")) ?? state.filter;

function apply(changes) {
  inTurn(() => relist({ ...state.filter, ...changes }));
}

function applySearch() {
  if (timer === null) return;
  clearTimeout(timer);
  timer = null;
  apply({ search: search.value });
}

/** First widens a search to every interaction, and then drops it. */
export const showAll = () =>
  relist({ show: "all", search: state.filter.show === "all" ? "" : state.filter.search });

search.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(applySearch, TYPING_PAUSE_MS);
});
search.addEventListener("blur", applySearch); // the next key is meant for what it finds

// Chosen with the mouse, the filter gives the keys back; with the arrows, it needs them.
let byMouse = false;
show.addEventListener("pointerdown", () => (byMouse = true));
show.addEventListener("blur", () => (byMouse = false));
show.addEventListener("change", () => {
  if (byMouse) show.blur();
  apply({ show: show.value });
});

watch(["filter"], ({ filter }) => {
  sessionStorage.setItem("filter", JSON.stringify(filter));
  show.value = filter.show;
  if (document.activeElement !== search) search.value = filter.search;
});
