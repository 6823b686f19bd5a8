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
  // An answer that is restored gets a new id, which an undo of it must name.
  /** @param {string} before @param {string} now */
  rename: (before, now) =>
    write(read().map((step) => ({ ...step, ids: step.ids?.map((id) => (id === before ? now : id)) }))),
};
