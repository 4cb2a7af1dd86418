// Makes elements. Children are nodes or plain text: nothing here is ever parsed as HTML.

export const $ = (selector, within = document) => within.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);

/** Clears a canvas, and gives a context that draws sharply in CSS pixels. */
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Follows the pointer that went down on `element`, until it is released or the drag is lost. */
export function drag(element, down, move, finish) {
  const listening = new AbortController();
  const { signal } = listening;
  const end = (event) => {
    listening.abort();
    finish(event.type === "pointerup");
  };
  element.setPointerCapture(down.pointerId);
  element.addEventListener("pointermove", move, { signal });
  element.addEventListener("pointerup", end, { signal });
  element.addEventListener("pointercancel", end, { signal });
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (number) => number.toLocaleString("en");
