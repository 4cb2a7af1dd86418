// Ties the page together: a picture and some words go to the server, and its answer is shown.

import { recordSentence, snapshot, startCamera, stopCamera } from "./devices.js";
import { draw } from "./drawing.js";
import * as log from "./log.js";
import { beginConversation, predict } from "./server.js";

const $ = (selector) => document.querySelector(selector);

let picture = null; // a canvas: the photo, or the camera's frame that was asked about
let answer = null;
let listening = null; // stops the microphone
let isBusy = false;

function show(what) {
  document.body.dataset.showing = what;
}

function isShowing(what) {
  return document.body.dataset.showing === what;
}

/** Runs one of the visitor's actions at a time, and puts a failure into the conversation. */
async function attempt(action) {
  if (isBusy) return;
  isBusy = $("#send").disabled = true;
  try {
    await action();
  } catch (error) {
    log.showError(error);
  }
  isBusy = $("#send").disabled = false;
}

function beginAnew(what) {
  answer = null;
  beginConversation();
  log.clear();
  show(what);
}

async function usePhoto(file) {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`This browser can't show ${file.name}. Try a JPEG or a PNG.`);
  });
  stopCamera();
  $("#flip").hidden = true;
  picture = snapshot(bitmap);
  beginAnew("photo");
  draw(picture);
}

async function useCamera(options) {
  $("#flip").hidden = (await startCamera(options)) < 2;
  beginAnew("camera");
}

/** A reply is about the frame in question. Anything else is about what the camera sees now. */
function resumeUnlessAsked() {
  if (isShowing("still") && answer?.decision !== "ask") show("camera");
}

function requirePicture() {
  if (isShowing("nothing")) throw new Error("First turn on the camera, or choose a photo.");
}

async function ask(words, frame) {
  if (isShowing("camera")) {
    picture = frame ?? snapshot();
    answer = null;
    show("still");
    draw(picture);
  }
  const said = log.showSaid(words.text ?? "…");
  const waiting = log.showWaiting("Looking…");
  try {
    const image = await new Promise((done) => picture.toBlob(done, "image/jpeg", 0.92));
    answer = await predict(image, words);
  } finally {
    waiting.remove();
  }
  said.textContent = answer.transcript ?? words.text;
  draw(picture, answer);
  log.showAnswer(answer, (text) => attempt(() => ask({ text })));
}

async function askTyped() {
  const text = $("#text").value.trim();
  if (!text) return;
  requirePicture();
  resumeUnlessAsked();
  $("#text").value = "";
  await ask({ text });
}

async function askAloud() {
  requirePicture();
  resumeUnlessAsked();
  const frames = [];
  const keepFrame = () => isShowing("camera") && frames.push(snapshot());
  listening = new AbortController();
  $("#speak").ariaPressed = "true";
  const waiting = log.showWaiting("Listening…");
  let sound;
  try {
    sound = await recordSentence(listening.signal, keepFrame);
  } finally {
    waiting.remove();
    listening = null;
    $("#speak").ariaPressed = "false";
  }
  // A hand arrives late in the sentence, and may be gone by the time the pause is noticed.
  await ask({ sound }, frames[Math.floor(0.75 * frames.length)]);
}

function takeFile(file) {
  if (file) attempt(() => usePhoto(file));
}

for (const button of document.querySelectorAll(".use-camera")) {
  button.onclick = () => attempt(useCamera);
}
for (const button of document.querySelectorAll(".choose-photo")) {
  button.onclick = () => $("#file").click();
}
$("#flip").onclick = () => attempt(() => useCamera({ flip: true }));
$("#resume").onclick = () => attempt(() => show("camera"));
$("#speak").onclick = () => (listening ? listening.abort() : attempt(askAloud));
$("#text").oninput = () => isBusy || resumeUnlessAsked();
$("#ask").onsubmit = (event) => {
  event.preventDefault();
  attempt(askTyped);
};
$("#file").onchange = ({ target }) => {
  takeFile(target.files[0]);
  target.value = "";
};
document.onpaste = (event) => takeFile(event.clipboardData.files[0]);
document.ondragleave = () => $("#stage").classList.remove("dropping");
document.ondragover = (event) => {
  event.preventDefault();
  $("#stage").classList.add("dropping");
};
document.ondrop = (event) => {
  event.preventDefault();
  $("#stage").classList.remove("dropping");
  takeFile(event.dataTransfer.files[0]);
};
new ResizeObserver(() => picture && draw(picture, answer)).observe($("#stage"));
