// Lays the cameras' panels side by side.

import { $ } from "./dom.js";
import { followPointer } from "./pointer.js";
import { state, update, watch } from "./state.js";
import { View } from "./view.js";

export let views = [];

export const activePanel = () => views.find((view) => view.name === state.view);

export function nextView() {
  if (views.length) update({ view: views[(views.indexOf(activePanel()) + 1) % views.length].name });
}

export function toggleZoom() {
  const view = activePanel();
  if (!view) return;
  const { lens } = view;
  if (lens.zoom > 1) lens.zoom = 1;
  else lens.frame(view.box?.box_px ?? [0, 0, ...lens.size_px]);
  view.paint();
}

function panel(name) {
  const view = new View(name);
  followPointer(view);
  for (const event of ["pointerdown", "focusin"]) {
    view.element.addEventListener(event, () => update({ view: name }));
  }
  return view;
}

watch(["sheet"], ({ sheet }) => {
  const names = sheet?.views.map((view) => view.name) ?? [];
  if (`${names}` === `${views.map((view) => view.name)}`) return;
  views = names.map(panel);
  $("#views").replaceChildren(...views.map((view) => view.element));
});

watch(["sheet", "view", "solo"], ({ view: active, solo }) => {
  $("#views").style.setProperty(
    "--columns",
    solo ? 1 : views.length <= 3 ? views.length : Math.ceil(views.length / 2),
  );
  for (const { name, element } of views) {
    element.classList.toggle("active", name === active);
    element.hidden = solo && name !== active;
  }
});

watch(["sheet", "time_ms", "blurred", "elsewhere"], () => views.forEach((view) => view.follow()));
watch(["sheet", "view", "draft", "nudging", "offers", "overlays", "tool"], () =>
  views.forEach((view) => view.annotate()),
);
