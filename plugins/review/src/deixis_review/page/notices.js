// Tells the reviewer something in passing, or stops them with a question.

import { $ } from "./dom.js";

let timer;

export function toast(message) {
  $("#toast").textContent = message;
  clearTimeout(timer);
  if (message) timer = setTimeout(toast, 2500 + 50 * message.length, "");
}

/** Resolves to whether they chose `yes`. The `advised` answer stands out. */
export function question({ title, text, figure, no, yes, advised = "yes" }) {
  const dialog = $("#question");
  $("h2", dialog).textContent = title;
  $("p", dialog).textContent = text;
  $("div", dialog).replaceChildren(...(figure ? [figure] : []));
  for (const [answer, label] of Object.entries({ no, yes })) {
    const button = $(`[value=${answer}]`, dialog);
    button.textContent = label;
    button.classList.toggle("primary", answer === advised);
  }
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    // Escape, pressed to leave a field, must not throw an edit away.
    dialog.onclose = () =>
      dialog.returnValue ? resolve(dialog.returnValue === "yes") : dialog.showModal();
  });
}
