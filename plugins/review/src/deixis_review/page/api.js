// Talks to the server.

import { update } from "./state.js";

const RETRY_MS = 1000;
const SILENT = "The server doesn’t answer. Is “deixis review” still running?";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Asks until the server answers. After a restart it does once any tab has its new token, and after
 * a slip in the participants file once that is mended. */
async function patiently(address, request) {
  for (;;) {
    const response = await fetch(address, request).catch(() => null);
    const isAnswer = response && response.status !== 403;
    const why =
      response && !isAnswer && "Open the new address that “deixis review” printed, in another tab.";
    update({ offline: isAnswer ? null : why || SILENT });
    const isHeld = response?.status === 503;
    if (isAnswer) update({ held: isHeld ? (await response.json()).error : null });
    if (isAnswer && !isHeld) return response;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export async function ask(parts, { query = {}, method, body } = {}) {
  const address = `api/${parts.map(encodeURIComponent).join("/")}?${new URLSearchParams(query)}`;
  const response = await patiently(address, { method, body: JSON.stringify(body) });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(response.status, error);
}

export const askJson = async (...request) => (await ask(...request)).json();

/** A map that forgets what was used longest ago. */
export class Recent extends Map {
  constructor(limit) {
    super();
    this.limit = limit;
  }

  set(key, value) {
    this.delete(key);
    if (this.size >= this.limit) this.delete(this.keys().next().value);
    return super.set(key, value);
  }

  /** The remembered promise, or else that of `load`. A failure isn't remembered. */
  obtain(key, load) {
    const promise = this.get(key) ?? load();
    promise.catch(() => this.get(key) === promise && this.delete(key));
    this.set(key, promise);
    return promise;
  }
}
