// Calls to the server, and this person's corner of localStorage.
/** @type {Session} */
export const session = {};

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
    // Otherwise nobody knows whether the server has acted.
    this.isDefinite = status >= 400 && status < 500;
  }
}

export class StorageFull extends Error {
  message = "This browser's storage is full. Let waiting answers save, or free some space, and answer again.";
}

/**
 * @template {keyof Api.Calls} Name
 * @param {Name} name
 * @param {Api.Calls[Name]["request"]} [body]
 * @returns {Promise<Api.Calls[Name]["reply"]>}
 */
export async function call(name, body = {}) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...session.headers },
    body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    signal: AbortSignal.timeout(30_000),
  }).catch(/** @returns {null} */ () => null);
  const reply = await response?.json().catch(/** @returns {null} */ () => null);
  if (response?.ok && reply) return reply;
  throw new Refusal(reply?.error ? response.status : 0, reply?.error ?? "The server cannot be reached.");
}

export const randomId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");

export const stored = {
  /** @param {string} name */
  get: (name) => JSON.parse(localStorage.getItem(session.storagePrefix + name)),
  /** @param {string} name @param {unknown} value */
  set: (name, value) => localStorage.setItem(session.storagePrefix + name, JSON.stringify(value)),
  // For what may be lost. If there is no room, no older value stays in its place.
  /** @param {string} name @param {unknown} value */
  offer(name, value) {
    try {
      stored.set(name, value);
      return true;
    } catch {
      stored.remove(name);
      return false;
    }
  },
  /** @param {string} name */
  remove: (name) => localStorage.removeItem(session.storagePrefix + name),
  /** @param {string} folder */
  under: (folder) =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(session.storagePrefix + folder))
      .map((key) => key.slice(session.storagePrefix.length))
      .sort(),
};
