// Asks the server, with the token and within one conversation.

let conversation = "new";

// The token comes after "#" in the address. It is moved out of there, away from onlookers.
const inAddress = new URLSearchParams(location.hash.slice(1)).get("token");
if (inAddress) {
  sessionStorage.setItem("token", inAddress);
  history.replaceState(null, "", location.pathname);
}

export function beginConversation() {
  conversation = "new";
}

/** `words` is {text} or {sound}. Throws an Error whose message is for the visitor. */
export async function predict(image, words) {
  const response = await post({ image, ...words, mask: "true", conversation });
  if (response.status === 401 && (await askForToken())) return predict(image, words);
  if (response.status === 404 && conversation !== "new") {
    beginConversation();
    return predict(image, words);
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  conversation = answer.conversation;
  return answer;
}

async function post(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` };
  try {
    return await fetch("v1/predict", { method: "POST", headers, body });
  } catch {
    throw new Error("The server doesn't answer. Is `deixis serve` still running?");
  }
}

async function askForToken() {
  const dialog = document.querySelector("#unlock");
  const input = dialog.querySelector("input");
  dialog.returnValue = input.value = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  sessionStorage.setItem("token", input.value.replace(/[^ -~]/g, "").trim());
  return dialog.returnValue === "given";
}
