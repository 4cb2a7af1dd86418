// Tells the reviewer something in passing, or stops them with a question.

import { $ } from "./dom.js";

let timer;

export function toast(message) {
  $("#toast").textContent = message;
  clearTimeout(timer);
  if (message) timer = setTimeout(toast, 2500 + 50 * message.length, "");
}

/** Resolves to whether they chose `yes`. */
export function question({ title, text, no, yes }) {
  const dialog = $("#question");
  $("h2", dialog).textContent = title;
  $("p", dialog).textContent = text;
  $("[value=no]", dialog).textContent = no;
  $("[value=yes]", dialog).textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    // Escape, pressed to leave a field, must not throw an edit away.
    dialog.onclose = () =>
      dialog.returnValue ? resolve(dialog.returnValue === "yes") : dialog.showModal();
  });
}
