// The browser's camera and microphone.

const LONGEST_SIDE_PX = 1280;
const LISTEN_EVERY_MS = 100;
const PAUSE_MS = 900;
const LONGEST_CLIP_MS = 15000;
const SPEECH_LEVEL = 0.02;

const video = document.querySelector("#video");
let facingMode = "user";

/** A canvas with a photo or the camera's frame, upright and no larger than the model needs. */
export function snapshot(source = video) {
  const width = source.videoWidth ?? source.width;
  const height = source.videoHeight ?? source.height;
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(width, height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** Resolves to how many cameras there are. */
export async function startCamera({ flip = false } = {}) {
  if (flip) facingMode = facingMode === "user" ? "environment" : "user";
  stopCamera();
  video.srcObject = await open("camera", { video: { facingMode, width: LONGEST_SIDE_PX } });
  await video.play();
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter((device) => device.kind === "videoinput").length;
}

export function stopCamera() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
}

/** Records until the speaker pauses or `signal` aborts, and calls `onSpeech` while they speak. */
export async function recordSentence(signal, onSpeech) {
  const stream = await open("microphone", { audio: true });
  const audio = new AudioContext();
  const analyser = audio.createAnalyser();
  audio.createMediaStreamSource(stream).connect(analyser);
  const samples = new Float32Array(analyser.fftSize);
  const recorder = new MediaRecorder(stream);
  const clip = new Promise((done) => (recorder.ondataavailable = (event) => done(event.data)));
  recorder.start();

  const latestMs = performance.now() + LONGEST_CLIP_MS;
  let endMs = latestMs;
  while (!signal.aborted && performance.now() < endMs) {
    await new Promise((next) => setTimeout(next, LISTEN_EVERY_MS));
    analyser.getFloatTimeDomainData(samples);
    if (Math.hypot(...samples) / Math.sqrt(samples.length) > SPEECH_LEVEL) {
      endMs = Math.min(performance.now() + PAUSE_MS, latestMs);
      onSpeech();
    }
  }
  recorder.stop();
  stream.getTracks().forEach((track) => track.stop());
  audio.close();
  return clip;
}

async function open(name, constraints) {
  if (!navigator.mediaDevices) {
    throw new Error(
      `Browsers give the ${name} only to localhost or over HTTPS. Start the server with ` +
        "--certificate, or choose a photo and type.",
    );
  }
  try {
    return await navigator.mediaDevices.getUserMedia(constraints);
  } catch (error) {
    throw new Error(`The ${name} can't be used (${error.message}).`);
  }
}
