// The conversation. All words go in as text, never as markup.

const VERDICTS = { act: "Act", ask: "Ask", absent: "Not here", none: "No request" };
const NOT_REQUESTS = {
  prohibition: "Understood: leave that alone.",
  question: "That's a question, so nothing moves.",
  remark: "Noted. Nothing moves.",
};

const log = document.querySelector("#log");
const replies = document.querySelector("#replies");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function add(entry) {
  log.append(entry);
  log.scrollTop = log.scrollHeight;
  return entry;
}

function addAnswer(tone, verdict, ...parts) {
  const entry = element("li", "answer", element("p", "verdict", verdict), ...parts);
  entry.dataset.tone = tone;
  return add(entry);
}

export function clear() {
  log.replaceChildren();
  replies.replaceChildren();
}

export function showSaid(text) {
  replies.replaceChildren();
  return add(element("li", "said", text));
}

export function showWaiting(text) {
  return add(element("li", "answer waiting", text));
}

export function showError(error) {
  addAnswer("error", "That didn't work", element("p", "", error.message));
}

/** `onReply` gets the text of a reply that the visitor taps. */
export function showAnswer(answer, onReply) {
  const buttons = repliesTo(answer).map((text) => {
    const button = element("button", "", text);
    button.onclick = () => onReply(text);
    return button;
  });
  replies.replaceChildren(...buttons);

  const { decision, score } = answer;
  const sure = decision === "act" && score ? ` · ${Math.round(100 * score)}% sure` : "";
  const notes = (answer.notes ?? []).map((note) => element("p", "", `Note: ${note}.`));
  const brief = (key, value) => (["counts", "conversation"].includes(key) ? "…" : value);
  const json = element("pre", "", JSON.stringify(answer, brief, 1));
  const details = element("details", "small", element("summary", "", "Details"), ...notes, json);
  addAnswer(decision, VERDICTS[decision] + sure, element("p", "words", sentence(answer)), details);
}

function sentence(answer) {
  if (answer.decision === "ask") return answer.question;
  if (answer.decision === "absent") return "I don't see that.";
  if (answer.decision === "none") return NOT_REQUESTS[answer.intent] ?? "Nothing moves.";
  const references = answer.references.length ? answer.references : [answer];
  const named = (each) => (each.name ? `the ${each.name}` : each.box ? "this one" : "this spot");
  const objects = references.filter((each) => each.role !== "destination").map(named);
  const goals = references.filter((each) => each.role === "destination").map(named);
  const what = [objects.join(" and "), goals.join(" and ")].filter(Boolean).join(" → ");
  const words = answer.verb ? `${answer.verb}: ${what}.` : `${what}.`;
  return words[0].toUpperCase() + words.slice(1);
}

function repliesTo(answer) {
  if (answer.decision !== "ask") return [];
  const labels = [answer, ...answer.alternatives].map((each) => each.label).filter(Boolean);
  if (labels.length > 1) return [...labels, "none of them"];
  return labels.length ? ["yes", "no"] : [];
}
