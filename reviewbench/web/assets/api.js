// Calls to the server, and this person's corner of localStorage.
export const session = {};

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function call(name, body = {}) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...session.headers },
    body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    signal: AbortSignal.timeout(30_000),
  }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  throw new Refusal(reply?.error ? response.status : 0, reply?.error ?? "The server cannot be reached.");
}

export const stored = {
  get: (name) => JSON.parse(localStorage.getItem(session.storagePrefix + name)),
  set: (name, value) => localStorage.setItem(session.storagePrefix + name, JSON.stringify(value)),
  remove: (name) => localStorage.removeItem(session.storagePrefix + name),
  under: (folder) =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(session.storagePrefix + folder))
      .map((key) => key.slice(session.storagePrefix.length))
      .sort(),
};
