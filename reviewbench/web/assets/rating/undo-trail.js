// What a rater did last on the rating screen, newest last. It outlasts a reload, and all of their tabs share it.
import { stored } from "../common/api.js";

const LONGEST = 20;

/** @returns {Undoable[]} */
const read = () => stored.get("trail") ?? [];
// Where storage is full the trail is lost whole, so that undo never reaches past a step that it lacks.
/** @param {Undoable[]} steps */
const write = (steps) => stored.offer("trail", steps.slice(-LONGEST));

export const trail = {
  last: () => read().at(-1),
  /** @param {Undoable} step */
  push: (step) => write([...read(), step]),
  pop: () => write(read().slice(0, -1)),
  // Notes a step before it is sent, since the server may act though its reply never comes. A retry has the same id.
  /** @param {Undoable} step @param {() => Promise<unknown>} send */
  async around(step, send) {
    if (trail.last()?.id === step.id) trail.pop();
    trail.push(step);
    try {
      await send();
    } catch (error) {
      if (error.isDefinite) trail.pop();
      throw error;
    }
  },
  /** @param {string[]} ids */
  markRefused: (ids) =>
    write(read().map((step) => (step.ids?.every((id) => ids.includes(id)) ? { kind: "refused" } : step))),
  // An answer that is restored gets a new id, which an undo of it must name.
  /** @param {string} before @param {string} now */
  rename: (before, now) =>
    write(read().map((step) => ({ ...step, ids: step.ids?.map((id) => (id === before ? now : id)) }))),
};
