// The list of interactions. Only the rows in sight are fetched and drawn, however long it is.

import { askJson, Recent } from "./api.js";
import { $, count, html } from "./dom.js";
import { STATUSES } from "./wording.js";
import { open } from "./navigation.js";
import { inTurn } from "./queue.js";
import { kindOf, state, watch } from "./state.js";

const ROW_PX = 48;
const SPARE_ROWS = 10;

const list = $("#list");
const rows = new Recent(2000);
let stale = new Set(); // Rows that are drawn as they were, until they are fetched again.
let fetching = false;

function inSight(spare) {
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_PX) - spare);
  const end = Math.ceil((list.scrollTop + list.clientHeight) / ROW_PX) + spare;
  return state.ids.slice(first, end).map((id, at) => ({ id, at: first + at }));
}

function heading(row) {
  if (!row) return "…";
  return kindOf(row) === "session" ? `Session ${row.id}` : row.transcript || "(no words)";
}

function rowElement({ id, at }) {
  const { status, flags = [], unsettled = [], unboxed } = rows.get(id) ?? {};
  const flagged = !status && flags.length > 0;
  const remarks = flags.map(({ title }) => title);
  if (unsettled.length) remarks.unshift(`Annotators differ: ${unsettled.join(", ")}`);
  if (status === "accepted" && unboxed) remarks.push(unboxed);
  const { icon, title } = STATUSES[status ?? (flagged ? "flagged" : "open")];
  const element = html(
    "div",
    {
      id: `row-${at}`,
      class: `row ${status ?? (flagged ? "flagged" : "")}`,
      role: "option",
      "data-id": id,
      "aria-selected": id === state.wanted,
      "aria-posinset": at + 1,
      "aria-setsize": state.ids.length,
    },
    html("i", { role: "img", "aria-label": title }, icon),
    html("span", { dir: "auto" }, heading(rows.get(id))),
    html("small", {}, remarks.length ? remarks.join(", ") : id),
  );
  element.style.top = `${at * ROW_PX}px`;
  return element;
}

async function draw() {
  $("#rows").replaceChildren(...inSight(1).map(rowElement));
  list.setAttribute("aria-activedescendant", $("[aria-selected=true]", list)?.id ?? "");
  const lacking = (spare) => inSight(spare).filter(({ id }) => !rows.has(id) || stale.has(id));
  if (fetching || !lacking(1).length) return;
  fetching = true;
  const query = lacking(SPARE_ROWS).map(({ id }) => ["id", id]);
  const outdated = query.map(([, id]) => id).filter((id) => stale.delete(id));
  const fetched = await askJson(["rows"], { query }).catch(() => []);
  fetching = false;
  for (const row of fetched)
    if (!rows.has(row.id) || outdated.includes(row.id)) rows.set(row.id, row);
  if (fetched.length) draw();
}

watch(["ids"], ({ ids }) => {
  rows.clear();
  $("#rows").style.height = `${ids.length * ROW_PX}px`;
});

watch(["elsewhere"], () => {
  stale = new Set(rows.keys());
  draw();
});

watch(["ids", "wanted"], ({ ids, wanted }) => {
  const at = ids.indexOf(wanted);
  $("#position").textContent = `${at < 0 ? "" : `${count(at + 1)} of `}${count(ids.length)}`;
  const least = (at + 3) * ROW_PX - list.clientHeight; // two of what comes next stay in sight
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), (at - 1) * ROW_PX);
  draw();
});

for (const key of ["saved", "sheet"]) {
  watch([key], ({ [key]: sheet }) => {
    if (sheet) rows.set(sheet.id, sheet);
    draw();
  });
}

list.addEventListener("scroll", draw);
new ResizeObserver(draw).observe(list);
list.addEventListener("mousedown", ({ target }) => {
  const row = target.closest(".row");
  if (row) inTurn(() => void open(row.dataset.id));
});
