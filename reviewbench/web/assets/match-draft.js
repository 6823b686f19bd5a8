// A matcher's grouping of one case until it is saved. It survives a reload, and every step can be undone.
import { stored } from "./api.js";

/** @param {Api.MatchingScreen} screen */
export function draft(screen) {
  const name = `matching/${screen.case}`;
  const kept = stored.get(name);
  const proposals = screen.groups.filter((group) => group.wordings.some((key) => !screen.wordings[key].confirmed));
  const restated = Object.keys(screen.wordings).filter((key) => screen.wordings[key].originals.length);
  /** @type {Step[]} */
  const referenceSteps = screen.references.map((reference) => ({ kind: "reference", id: reference.id }));
  const steps = [
    ...(restated.length ? [{ kind: "restated", wordings: restated }] : []),
    ...proposals.map((group) => ({ kind: "group", wordings: group.wordings })),
    ...screen.near_misses.map((pair) => ({ kind: "pair", pair })),
    ...referenceSteps,
  ];
  /** @type {DraftState[]} */
  const past = [];
  /** @type {DraftState} */
  let state =
    kept?.version === screen.version ? kept : { version: screen.version, groups: screen.groups, steps, taken: 0 };

  /** @param {string} key */
  const groupOf = (key) => state.groups.find((group) => group.wordings.includes(key));
  // Earlier answers can leave a step with nothing to ask.
  /** @param {Step} step */
  const isMoot = (step) => step.kind === "pair" && groupOf(step.pair[0]) === groupOf(step.pair[1]);

  /** @param {Action} edit */
  function change(edit) {
    past.push(state);
    state = structuredClone(state);
    edit();
    state.groups = state.groups.filter((group) => group.wordings.length);
    while (state.steps.length && isMoot(state.steps[0])) state.steps.shift();
    stored.set(name, state);
  }

  function advance() {
    state.steps.shift();
    state.taken += 1;
  }

  // `into` is a wording of the group to join. Without it the wordings make a new concern.
  /** @param {string[]} keys @param {string} [into] */
  function move(keys, into) {
    const target = into ? groupOf(into) : { wordings: [], references: [] };
    for (const key of keys) {
      const source = groupOf(key);
      if (source === target) continue;
      source.wordings = source.wordings.filter((other) => other !== key);
      target.wordings.push(key);
      if (!source.wordings.length) target.references = [...new Set([...target.references, ...source.references])];
    }
    if (!into) state.groups.push(target);
  }

  /** @param {string[]} keys @param {Action} place */
  function moveOut(keys, place) {
    place();
    const step = state.steps[0];
    step.wordings = step.wordings.filter((key) => !keys.includes(key));
    if (step.wordings.length < 2) advance();
    // The wordings that moved have not been checked against the references where they are now.
    if (!state.steps.some((other) => other.kind === "reference")) state.steps.push(...referenceSteps);
  }

  return {
    groupOf,
    groups: () => state.groups,
    step: () => state.steps[0],
    position: () => `Step ${state.taken + 1} of ${state.taken + state.steps.length + 1}`,
    accept: () => change(advance),
    /** @param {string[]} keys @param {string} [into] */
    moveTogether: (keys, into) => change(() => moveOut(keys, () => move(keys, into))),
    /** @param {string[]} keys */
    moveApart: (keys) => change(() => moveOut(keys, () => keys.forEach((key) => move([key])))),
    /** @param {string[]} keys */
    join: (keys) =>
      change(() =>
        move(
          keys.flatMap((key) => groupOf(key).wordings),
          keys[0],
        ),
      ),
    /** @param {Step} step */
    reopen: (step) => change(() => state.steps.unshift(step)),
    /** @param {string} key @param {number} id */
    toggleReference: (key, id) =>
      change(() => {
        const group = groupOf(key);
        group.references = group.references.includes(id)
          ? group.references.filter((other) => other !== id)
          : [...group.references, id];
      }),
    undo() {
      state = past.pop() ?? state;
      stored.set(name, state);
    },
    forget: () => stored.remove(name),
  };
}
