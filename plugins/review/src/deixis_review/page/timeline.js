// The strip under the views: the sound, the words, the bounds, the moments and the neighbours.

import { $, clamp, drag, freshContext, html } from "./dom.js";
import { frameTime, snapped } from "./frames.js";
import { seek } from "./player.js";
import { inTurn } from "./queue.js";
import { save } from "./saving.js";
import { state, watch } from "./state.js";
import { outlinesOf } from "./store.js";
import { boundHere, momentHere, saveMoment } from "./timing.js";
import { minutes, seconds } from "./wording.js";

const BAR_PX = 3;
const QUIETEST_PEAK = 0.03;

const strip = $("#timeline");
const canvas = $("canvas", strip);

function share(time_ms) {
  const [first_ms, last_ms] = state.sheet.span_ms;
  return (time_ms - first_ms) / (last_ms - first_ms);
}

export function place(element, start_ms, end_ms) {
  element.style.left = `${100 * share(start_ms)}%`;
  if (end_ms !== undefined) element.style.width = `${100 * (share(end_ms) - share(start_ms))}%`;
  return element;
}

/** Goes to the frame under the pointer. */
export function scrub({ clientX }) {
  const { left, width } = strip.getBoundingClientRect();
  const [first_ms, last_ms] = state.sheet.span_ms;
  seek(snapped(first_ms + clamp((clientX - left) / width, 0, 1) * (last_ms - first_ms)));
}

function drawMarks() {
  const { sheet } = state;
  if (!sheet) return;
  place($("#span"), sheet.start_ms, sheet.end_ms);
  const [first_ms, last_ms] = sheet.span_ms;
  const near = outlinesOf(sheet).filter(
    ({ id, start_ms, end_ms }) => id !== sheet.id && start_ms < last_ms && end_ms > first_ms,
  );
  const neighbour = ({ status, transcript, start_ms, end_ms }) =>
    place(
      html("i", { class: status ?? "", title: transcript }, transcript),
      Math.max(start_ms, first_ms),
      Math.min(end_ms, last_ms),
    );
  $("#neighbours").replaceChildren(...near.map(neighbour));
  const title = "The canonical moment. Drag to move it.";
  const moment = (at_ms, number) => place(html("i", { "data-grip": number, title }), at_ms);
  $("#moments").replaceChildren(...sheet.moments_ms.map(moment));
  // Each word's box reaches to the next word. One that needs more room pushes the rest along.
  const starts = [0, ...sheet.words.map(({ start_ms }) => share(start_ms))];
  const words = ["", ...sheet.words.map(({ text }) => text)].map((text, at) => {
    const word = html("span", {}, text);
    word.style.flexBasis = `${100 * ((starts[at + 1] ?? starts[at]) - starts[at])}%`;
    return word;
  });
  $("#words").replaceChildren(...words);
}

function drawSound() {
  const context = freshContext(canvas);
  if (!state.sheet || !state.sound) return;
  const { buffer, peak, start_ms } = state.sound;
  const [samples, width, height] = [
    buffer.getChannelData(0),
    canvas.clientWidth,
    canvas.clientHeight,
  ];
  const [left, right] = [share(start_ms) * width, share(start_ms + 1000 * buffer.duration) * width];
  const perBar = (samples.length * BAR_PX) / (right - left);
  context.fillStyle = getComputedStyle(canvas).color;
  for (let bar = 0; bar * perBar < samples.length; bar++) {
    let loudest = 0;
    for (const sample of samples.subarray(bar * perBar, (bar + 1) * perBar)) {
      loudest = Math.max(loudest, Math.abs(sample));
    }
    const tall = Math.max(1, (height * loudest) / Math.max(peak, QUIETEST_PEAK));
    context.fillRect(left + bar * BAR_PX, (height - tall) / 2, BAR_PX - 1, tall);
  }
}

function drawCursor({ sheet, time_ms, playing, heard_ms }) {
  if (!sheet) return;
  place($("#cursor"), playing ? heard_ms : time_ms);
  $("#clock").textContent =
    `${seconds(sheet, time_ms)} of ${seconds(sheet, sheet.end_ms)} s · ${minutes(sheet, time_ms)} in the recording`;
}

strip.addEventListener("pointerdown", (down) => {
  if (down.button !== 0 || !state.sheet) return;
  const { sheet } = state;
  const { grip } = down.target.dataset;
  const isBound = grip === "start" || grip === "end";
  let moved = false;
  const move = (event) => {
    moved ||= Math.abs(event.clientX - down.clientX) > 3;
    if (!moved || state.sheet?.id !== sheet.id) return;
    scrub(event);
    const at_ms = frameTime(state.time_ms);
    if (grip === "start") place($("#span"), at_ms, Math.max(at_ms, sheet.end_ms));
    else if (grip === "end") place($("#span"), Math.min(at_ms, sheet.start_ms), at_ms);
    else if (grip) place($("#moments").children[grip], at_ms);
  };
  if (grip) seek(isBound ? sheet[`${grip}_ms`] : sheet.moments_ms[grip]);
  else scrub(down);
  drag(strip, down, move, (released) => {
    if (!released || !moved || !grip || state.sheet?.id !== sheet.id) return drawMarks();
    const edit = isBound ? boundHere(grip) : momentHere(Number(grip));
    inTurn(() => (isBound ? save : saveMoment)(...edit).then(drawMarks));
  });
});

watch(["sheet"], drawMarks);
watch(["sheet", "sound"], drawSound);
watch(["sheet", "time_ms", "heard_ms", "playing"], drawCursor);
new ResizeObserver(drawSound).observe(canvas);
