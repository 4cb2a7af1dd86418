// Plays an interaction: its sound alone, or with the views following.

import { $, clamp } from "./dom.js";
import { guide, snapped } from "./frames.js";
import { toast } from "./notices.js";
import { state, update, watch } from "./state.js";
import { framesAt, soundOf } from "./store.js";

const LOUDEST_GAIN = 20;
let speakers;
let halt = () => {};

export function stop() {
  halt();
  halt = () => {};
  update({ playing: null });
}

/** Quiet recordings are made louder, since a bystander's voice has to be noticed. */
function sound(from_ms, to_ms) {
  if (!state.sound) return null;
  const { buffer, peak, start_ms } = state.sound;
  speakers ??= new AudioContext();
  speakers.resume();
  const source = new AudioBufferSourceNode(speakers, { buffer });
  const gain = new GainNode(speakers, { gain: clamp(0.7 / peak, 1, LOUDEST_GAIN) });
  source.connect(gain).connect(speakers.destination);
  source.start(0, Math.max(0, from_ms - start_ms) / 1000, (to_ms - from_ms) / 1000);
  return source;
}

/** Shows every frame as soon as it is blurred. That is too slow for the sound to go with it. */
async function playBlurred(from_ms, to_ms) {
  const { sheet } = state;
  const times_ms = guide()?.times_ms.filter((each) => from_ms <= each && each < to_ms) ?? [];
  let isHalted = false;
  halt = () => (isHalted = true);
  update({ playing: "video", heard_ms: from_ms });
  for (const [at, time_ms] of times_ms.entries()) {
    const pause_ms = time_ms - (times_ms[at - 1] ?? time_ms);
    const pause = new Promise((resolve) => setTimeout(resolve, pause_ms));
    await Promise.all([framesAt(sheet, time_ms), pause]);
    if (isHalted) return;
    update({ time_ms, heard_ms: time_ms });
  }
  stop();
  update({ time_ms: sheet.opening_ms });
}

function run(playing, from_ms, to_ms) {
  stop();
  if (state.away) return;
  if (playing === "video" && state.blurred) return playBlurred(from_ms, to_ms);
  const [source, began_ms] = [sound(from_ms, to_ms), performance.now()];
  let request;
  const tick = () => {
    const heard_ms = from_ms + performance.now() - began_ms;
    if (heard_ms < to_ms) {
      request = requestAnimationFrame(tick);
      update(playing === "video" ? { heard_ms, time_ms: heard_ms } : { heard_ms });
    } else {
      stop();
      if (playing === "video") update({ time_ms: state.sheet.opening_ms });
    }
  };
  halt = () => {
    cancelAnimationFrame(request);
    source?.stop();
  };
  update({ playing, heard_ms: from_ms });
  tick();
}

/** From a canonical moment it plays the whole interaction, and from anywhere else it goes on. */
export function togglePlay() {
  const { sheet, time_ms, playing } = state;
  if (playing === "video") return seek(snapped(time_ms));
  const from_ms =
    time_ms === sheet.opening_ms || sheet.moments_ms.includes(time_ms) ? sheet.start_ms : time_ms;
  run("video", from_ms, from_ms < sheet.end_ms ? sheet.end_ms : sheet.span_ms[1]);
}

export function toggleListen() {
  if (state.playing === "sound") stop();
  else if (state.sound) run("sound", state.sheet.start_ms, state.sheet.end_ms);
  else toast("There is no sound to play.");
}

export function seek(time_ms) {
  if (state.playing === "video") stop();
  update({ time_ms });
}

let opened;
watch(["sheet"], async ({ sheet }) => {
  const isNew = sheet?.id !== opened;
  opened = sheet?.id;
  if (isNew) {
    stop();
    update({ sound: null });
  }
  if (!sheet) return;
  const loaded = await soundOf(sheet).catch((error) => toast(`No sound. ${error.message}`));
  if (state.sheet !== sheet) return;
  update({ sound: loaded ?? null });
  // A browser plays nothing before the first key or click.
  const allowed = $("#autoplay").checked && navigator.userActivation.hasBeenActive;
  if (isNew && loaded && allowed && !state.playing) toggleListen();
});

watch(["blurred"], ({ playing }) => playing === "video" && stop());

watch(["playing"], ({ playing }) => {
  $("[data-command=play]").setAttribute("aria-pressed", playing === "video");
  $("[data-command=listen]").setAttribute("aria-pressed", playing === "sound");
});

$("#autoplay").checked = localStorage.getItem("autoplay") !== "false";
$("#autoplay").addEventListener("change", ({ target }) =>
  localStorage.setItem("autoplay", target.checked),
);
