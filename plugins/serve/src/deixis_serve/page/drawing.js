// Draws a picture, and on it the answer: the ray, the masks and the objects in question.

const SHARP_SIDE_PX = 900;
const canvas = document.querySelector("#picture");
const pen = canvas.getContext("2d");

let unit = 1; // a line's width, in pixels of the picture

export function draw(picture, answer) {
  // A small picture is enlarged first, so that lines and labels stay sharp.
  const zoom = Math.max(1, SHARP_SIDE_PX / Math.min(picture.width, picture.height));
  canvas.width = Math.min(picture.width * zoom, 4096);
  canvas.height = (canvas.width * picture.height) / picture.width;
  pen.scale(canvas.width / picture.width, canvas.width / picture.width);
  pen.drawImage(picture, 0, 0);
  if (!answer) return;

  const { clientWidth, clientHeight } = canvas.parentElement;
  unit = 2.5 * Math.max(picture.width / clientWidth, picture.height / clientHeight);
  pen.lineCap = pen.lineJoin = "round";
  pen.font = `600 ${5.2 * unit}px system-ui, sans-serif`;
  const references = answer.references.length ? answer.references : [answer];
  const found = references.filter((each) => each.decision !== "absent");
  const ray = references.flatMap((each) => each.rays).find((each) => each[4] !== "head");

  if (found.some((each) => each.mask)) dim(picture);
  for (const each of found) if (each.mask) drawMask(picture, each.mask, colourOf(each.decision));
  if (ray) drawRay(ray, Math.hypot(picture.width, picture.height));
  const offered = answer.decision === "ask" ? answer.alternatives.filter((each) => each.label) : [];
  const marked = [...found, ...offered].map((each) => {
    const colour = colourOf(each.decision ?? "ask");
    const caption = each.label ?? (each.role === "destination" ? "destination" : each.name);
    return { colour, caption, outline: drawOutline(each, colour) };
  });
  const taken = [];
  for (const { colour, caption, outline } of marked) {
    if (outline && caption) taken.push(drawCaption(picture, caption, outline, colour, taken));
  }
}

function colourOf(name) {
  return getComputedStyle(canvas).getPropertyValue(`--${name}`);
}

function dim(picture) {
  pen.fillStyle = "#0005";
  pen.fillRect(0, 0, picture.width, picture.height);
}

function stroke(colour, trace, dashes = []) {
  pen.setLineDash(dashes);
  pen.beginPath();
  trace();
  for (const [ink, width] of [["#0008", 1.8 * unit], [colour, unit]]) {
    pen.strokeStyle = ink;
    pen.lineWidth = width;
    pen.stroke();
  }
}

function drawRay([x0, y0, x1, y1], reach) {
  const further = reach / Math.hypot(x1 - x0, y1 - y0);
  const colour = colourOf("ray");
  const onward = () => {
    pen.moveTo(x1, y1);
    pen.lineTo(x1 + (x1 - x0) * further, y1 + (y1 - y0) * further);
  };
  stroke(colour, onward, [2 * unit, 3.5 * unit]);
  stroke(colour, () => {
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    pen.moveTo(x1 + unit, y1);
    pen.arc(x1, y1, unit, 0, 2 * Math.PI);
  });
}

/** A box, or a ring for a free spot. */
function drawOutline({ box, point_px: spot }, colour) {
  if (!box && !spot) return null;
  const margin = (box ? 1.5 : 5) * unit;
  const [x1, y1, x2, y2] = box ?? [...spot, ...spot];
  const place = new DOMRect(x1 - margin, y1 - margin, x2 - x1 + 2 * margin, y2 - y1 + 2 * margin);
  const radius = box ? 2 * unit : margin;
  stroke(colour, () => pen.roundRect(place.x, place.y, place.width, place.height, radius));
  return place;
}

/** Above the outline, and above any caption that has `taken` that place. */
function drawCaption(picture, caption, outline, colour, taken) {
  const text = caption.replace(/^the | one$/g, "");
  const width = pen.measureText(text).width + 5 * unit;
  const height = 8 * unit;
  const x = Math.max(0, Math.min(outline.x + (outline.width - width) / 2, picture.width - width));
  const place = new DOMRect(x, Math.max(0, outline.y - height - unit), width, height);
  const isInTheWay = (other) =>
    other.left < place.right && place.left < other.right && Math.abs(other.y - place.y) < height;
  while (place.y > 0 && taken.some(isInTheWay)) place.y -= unit;
  pen.beginPath();
  pen.roundRect(x, place.y, width, height, height / 2);
  pen.fillStyle = colour;
  pen.fill();
  pen.fillStyle = colourOf("page");
  pen.textBaseline = "middle";
  pen.fillText(text, x + 2.5 * unit, place.y + height / 2);
  return place;
}

/** Shows the object in its own brightness, with a tint. */
function drawMask(picture, { size: [height, width], counts }, colour) {
  const pixels = new ImageData(width, height);
  let place = 0; // counted down each column in turn
  runLengths(counts).forEach((length, number) => {
    for (let at = place; number % 2 && at < place + length; at++) {
      pixels.data[4 * ((at % height) * width + Math.floor(at / height)) + 3] = 255;
    }
    place += length;
  });
  const layer = new OffscreenCanvas(width, height).getContext("2d");
  layer.putImageData(pixels, 0, 0);
  layer.globalCompositeOperation = "source-atop";
  layer.drawImage(picture, 0, 0);
  layer.globalAlpha = 0.4;
  layer.fillStyle = colour;
  layer.fillRect(0, 0, width, height);
  pen.drawImage(layer.canvas, 0, 0);
}

/** COCO writes each run in five bits a character, and from the fourth on as a difference. */
function runLengths(counts) {
  const runs = [];
  let value = 0;
  let bits = 0;
  for (const character of counts) {
    const code = character.charCodeAt(0) - 48;
    value |= (code & 0x1f) << bits;
    bits += 5;
    if (code & 0x20) continue; // more characters follow
    if (code & 0x10) value |= -1 << bits; // it is negative
    runs.push(runs.length > 2 ? value + runs.at(-2) : value);
    value = bits = 0;
  }
  return runs;
}
