// The parts of a browser that the modules under test use. The tests in tests/browser drive a real one.
import { session } from "../../reviewbench/web/assets/common/api.js";

// As in a browser, the items are the object's only enumerable properties.
class Storage {
  getItem(key) {
    return this[key] ?? null;
  }
  setItem(key, value) {
    this[key] = value;
  }
  removeItem(key) {
    delete this[key];
  }
}

class Element {
  dataset = {};
  children = [];
  setAttribute() {}
  replaceChildren(...children) {
    this.children = children;
  }
  get textContent() {
    return this.children.map((child) => child.textContent ?? child).join("");
  }
}

export function freshBrowser() {
  session.storagePrefix = "study/rater/";
  Object.defineProperty(globalThis, "localStorage", { value: new Storage(), configurable: true });
  globalThis.document = { createElement: () => new Element() };
  globalThis.window = new EventTarget();
}

// Gives the list of calls made. Each waits until the test ends it, so that the test decides what happens meanwhile.
export function heldCalls() {
  const calls = [];
  globalThis.fetch = (url, { body }) =>
    new Promise((resolve, reject) => {
      const reply = (value, status = 200) => {
        resolve({ ok: status === 200, status, json: async () => value });
        return settled();
      };
      const drop = () => (reject(new TypeError("Failed to fetch")), settled());
      calls.push({ url, body: JSON.parse(body), reply, drop });
    });
  return calls;
}

const settled = () => new Promise(setImmediate);
