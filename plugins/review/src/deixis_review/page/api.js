// Talks to the server.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status; // 0 if the server didn't answer
  }
}

export async function ask(parts, { query = {}, method, body } = {}) {
  const address = `api/${parts.map(encodeURIComponent).join("/")}?${new URLSearchParams(query)}`;
  const response = await fetch(address, { method, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, "The server doesn’t answer. Is “deixis review” still running?");
  });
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
