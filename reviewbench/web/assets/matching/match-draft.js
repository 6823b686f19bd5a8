// A matcher's grouping of one case until it is saved. It survives a reload, and every step can be undone.
import { stored } from "../common/api.js";

/** @param {Api.MatchingScreen} screen @returns {Step[]} */
const referenceSteps = (screen) => screen.references.map(({ id }) => ({ kind: "reference", id }));

/** @param {DraftState} state */
const outline = ({ groups }) =>
  groups
    .map((group) => `${group.wordings.toSorted()} ${group.references.toSorted()}`)
    .sort()
    .join();

// Earlier answers, on the case as it is now. Only what is new to them is asked.
/** @param {Api.MatchingScreen} screen @param {Omit<DraftState, "version">} earlier @returns {DraftState} */
function carry(screen, earlier) {
  const known = new Set(earlier.groups.flatMap((group) => group.wordings));
  /** @param {string} key */
  const isNew = (key) => !known.has(key);
  /** @param {string} key */
  const remains = (key) => key in screen.wordings;
  const groups = earlier.groups.map((group) => ({ ...group, wordings: group.wordings.filter(remains) }));
  const homes = new Map(groups.flatMap((group) => group.wordings.map((key) => [key, group])));
  /** @type {Step[]} */
  const proposals = [];
  for (const proposed of screen.groups) {
    const added = proposed.wordings.filter(isNew);
    if (!added.length) continue;
    const anchor = proposed.wordings.find((key) => !isNew(key));
    if (anchor) homes.get(anchor).wordings.push(...added);
    else groups.push({ ...proposed, wordings: [...added] });
    if (anchor) proposals.push({ kind: "group", wordings: [anchor, ...added] });
    else if (added.some((key) => !screen.wordings[key].confirmed)) proposals.push({ kind: "group", wordings: added });
  }
  const added = Object.keys(screen.wordings).filter(isNew);
  const restated = added.filter((key) => screen.wordings[key].originals.length);
  const unanswered = earlier.steps
    .map((step) => (step.wordings ? { ...step, wordings: step.wordings.filter(remains) } : step))
    .filter((step) => step.pair?.every(remains) ?? step.wordings?.length > (step.kind === "group" ? 1 : 0));
  /** @param {Step} step */
  const isDue = ({ id }) =>
    added.length || !earlier.references?.includes(id) || earlier.steps.some((step) => step.id === id);
  const steps = /** @type {Step[]} */ ([
    ...(restated.length ? [{ kind: "restated", wordings: restated }] : []),
    ...unanswered,
    ...proposals,
    ...screen.near_misses.filter((pair) => pair.some(isNew)).map((pair) => ({ kind: "pair", pair })),
    ...referenceSteps(screen).filter(isDue),
  ]);
  return {
    version: screen.version,
    groups: groups.filter((group) => group.wordings.length),
    steps,
    taken: earlier.taken,
    standing: earlier.standing?.filter(remains) ?? [],
    references: screen.references.map(({ id }) => id),
  };
}

/** @param {Api.MatchingScreen} screen @param {DraftState} [carried] Answers to go on from, whatever has changed. */
export function draft(screen, carried) {
  const name = `matching/${screen.case}`;
  /** @type {DraftState | null} */
  const kept = stored.get(name);
  // A case that is matched, or has changed, opens as it is stored. What was left unsaved is only offered.
  const resumed = carried ?? (kept?.version === screen.version && !screen.is_matched ? kept : null);
  const fresh = carry(screen, { groups: [], steps: [], taken: 0 });
  // The last step leads to every other question, so a matched case need not be gone through again.
  if (screen.is_matched) fresh.steps = fresh.steps.filter((step) => step.kind === "restated");
  /** @type {DraftState[]} */
  const past = [];
  let state = !resumed ? fresh : resumed.version === screen.version ? resumed : carry(screen, resumed);
  // With storage full the work goes on, and only a reload would lose it.
  const keep = () => stored.offer(name, state);
  if (carried) keep();

  /** @param {string} key */
  const groupOf = (key) => state.groups.find((group) => group.wordings.includes(key));
  // Earlier answers can leave a step with nothing to ask.
  /** @param {Step} step */
  const isMoot = (step) => step.kind === "pair" && groupOf(step.pair[0]) === groupOf(step.pair[1]);

  // Concerns whose wordings this matcher rated differently, each with one wording for each verdict.
  /** @returns {Step[]} */
  const ownTies = () =>
    state.groups
      .filter((group) => !group.wordings.some((key) => state.standing?.includes(key)))
      .map((group) => group.wordings.filter((key) => screen.wordings[key].my_verdict))
      .map((rated) => [...new Map(rated.map((key) => [screen.wordings[key].my_verdict, key])).values()])
      .filter((wordings) => wordings.length > 1)
      .map((wordings) => ({ kind: "stands", wordings }));

  /** @param {Action} edit */
  function change(edit) {
    past.push(state);
    state = structuredClone(state);
    edit();
    state.groups = state.groups.filter((group) => group.wordings.length);
    while (state.steps.length && isMoot(state.steps[0])) state.steps.shift();
    keep();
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
    state.standing = state.standing?.filter((key) => !target.wordings.includes(key));
  }

  /** @param {string[]} keys @param {Action} place */
  function moveOut(keys, place) {
    place();
    const step = state.steps[0];
    step.wordings = step.wordings.filter((key) => !keys.includes(key));
    if (step.wordings.length < 2) advance();
    // The wordings that moved have not been checked against the references where they are now.
    if (!state.steps.some((other) => other.kind === "reference")) state.steps.push(...referenceSteps(screen));
  }

  return {
    groupOf,
    groups: () => state.groups,
    state: () => state,
    isResumed: Boolean(resumed),
    // What was left unsaved, unless it was saved after all.
    leftOver: !resumed && kept && outline(kept) !== outline(fresh) ? kept : null,
    step: () => state.steps[0] ?? ownTies()[0],
    position: () => `Step ${state.taken + 1} of ${state.taken + state.steps.length + ownTies().length + 1}`,
    /** @param {string} key */
    letStand: (key) => change(() => ((state.standing = [...(state.standing ?? []), key]), (state.taken += 1))),
    canUndo: () => past.length > 0,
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
      keep();
    },
    forget: () => stored.remove(name),
  };
}
