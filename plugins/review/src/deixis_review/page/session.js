// The strip of the whole session: its interactions, and the speech that belongs to none.

import { askJson, Recent } from "./api.js";
import { $, clamp, drag, html } from "./dom.js";
import { open } from "./navigation.js";
import { inTurn } from "./queue.js";
import { add } from "./repairs.js";
import { state, watch } from "./state.js";
import { outlinesOf } from "./store.js";
import { minutes, STATUSES } from "./wording.js";

const SHORTEST_SPEECH_MS = 250;
const SLIP = 4;

const strip = $("#session");
const speech = new Recent(200); // By session, `[start_ms, end_ms]` of each utterance.
let listening = false;

function block(attributes, start_ms, end_ms) {
  const [first_ms, last_ms] = state.sheet.recording_ms;
  const element = html("i", attributes);
  element.style.left = `${(100 * (start_ms - first_ms)) / (last_ms - first_ms)}%`;
  element.style.width = `${(100 * (end_ms - start_ms)) / (last_ms - first_ms)}%`;
  return element;
}

const without = (spans, { start_ms, end_ms }) =>
  spans
    .flatMap(([from_ms, to_ms]) => [
      [from_ms, Math.min(to_ms, start_ms)],
      [Math.max(from_ms, end_ms), to_ms],
    ])
    .filter(([from_ms, to_ms]) => to_ms - from_ms >= SHORTEST_SPEECH_MS);

function draw({ sheet }) {
  if (!sheet) return;
  const outlines = outlinesOf(sheet);
  const interaction = ({ id, status, transcript, start_ms, end_ms }) => {
    const about = [minutes(sheet, start_ms), STATUSES[status ?? "open"].title, transcript];
    const attributes = { class: status ?? "", title: about.join(" · "), "data-id": id };
    return block({ ...attributes, "aria-current": id === sheet.id }, start_ms, end_ms);
  };
  const stray = ([start_ms, end_ms]) => {
    const title = `${minutes(sheet, start_ms)} · Speech in no interaction. Click to add one.`;
    return block({ class: "stray", title, "data-at": (start_ms + end_ms) / 2 }, start_ms, end_ms);
  };
  const strays = outlines.reduce(without, speech.get(sheet.session) ?? []);
  strip.replaceChildren(...outlines.map(interaction), ...strays.map(stray));
  const unclaimed = strays.length ? ` · ${strays.length} unassigned` : "";
  $("#recording").textContent =
    `${minutes(sheet, sheet.recording_ms[1]).split(".")[0]}${unclaimed}`;
}

/** One session at a time, since finding its speech takes the server a while. */
async function listen() {
  if (listening) return;
  listening = true;
  while (state.sheet && !speech.has(state.sheet.session)) {
    const { session } = state.sheet;
    speech.set(session, await askJson(["sessions", session, "speech"]).catch(() => []));
    draw(state);
  }
  listening = false;
}

strip.addEventListener("pointerdown", (down) => {
  const { sheet } = state;
  if (down.button !== 0 || !sheet) return;
  const timeAt = ({ clientX }) => {
    const [{ left, width }, [first_ms, last_ms]] = [
      strip.getBoundingClientRect(),
      sheet.recording_ms,
    ];
    return first_ms + clamp((clientX - left) / width, 0, 1) * (last_ms - first_ms);
  };
  const { id, at } = down.target.dataset;
  let span_ms = null;
  const move = (event) => {
    if (!span_ms && Math.abs(event.clientX - down.clientX) <= SLIP) return;
    span_ms = [timeAt(down), timeAt(event)].sort((one, other) => one - other);
    $(".new", strip)?.remove();
    if (state.sheet?.session === sheet.session) strip.append(block({ class: "new" }, ...span_ms));
  };
  drag(strip, down, move, (released) => {
    $(".new", strip)?.remove();
    if (!released) return;
    if (span_ms || at) inTurn(() => add(sheet.id, ...(span_ms ?? [Number(at)])));
    else if (id) inTurn(() => void open(id));
  });
});

watch(["sheet", "saved"], draw);
watch(["sheet"], listen);
