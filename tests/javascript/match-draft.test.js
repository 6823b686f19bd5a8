import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { draft } from "../../reviewbench/web/assets/matching/match-draft.js";
import { freshBrowser } from "./stand-ins.js";

beforeEach(freshBrowser);

// A wording's key is one letter, so "ab c" is two groups.
function screen(groups, { confirmed = "", restated = "", pairs = [], references = [], ...rest } = {}) {
  const wording = (key) => [
    key,
    { confirmed: confirmed.includes(key), originals: restated.includes(key) ? ["The original"] : [] },
  ];
  return {
    case: "case",
    version: "1",
    wordings: Object.fromEntries([...groups.replaceAll(" ", "")].map(wording)),
    groups: groups.split(" ").map((keys) => ({ wordings: [...keys], references: [] })),
    near_misses: pairs.map((pair) => [...pair]),
    references: references.map((id) => ({ id })),
    ...rest,
  };
}

const grouping = (work) =>
  work
    .groups()
    .map((group) => group.wordings.join(""))
    .join(" ");
const snapshot = (work) => structuredClone([work.groups(), work.step(), work.position()]);

function acceptAll(work) {
  const asked = [];
  for (let step; (step = work.step()); work.accept())
    asked.push(`${step.kind} ${step.id ?? (step.wordings ?? step.pair).join("")}`);
  return asked;
}

test("it asks of restatements, unconfirmed groups, near misses and references, in that order", () => {
  const work = draft(screen("ab cd ef", { confirmed: "cde", restated: "bc", pairs: ["ac"], references: [7] }));
  assert.equal(work.position(), "Step 1 of 6");
  assert.deepEqual(acceptAll(work), ["restated bc", "group ab", "group ef", "pair ac", "reference 7"]);
  assert.deepEqual([work.position(), grouping(work)], ["Step 6 of 6", "ab cd ef"]);
});

test("wordings moved together make one concern, and the rest are asked of again", () => {
  const work = draft(screen("abcd"));
  work.moveTogether(["b", "d"]);
  assert.equal(grouping(work), "ac bd");
  assert.deepEqual(acceptAll(work), ["group ac"]);
});

test("wordings moved apart make a concern each, and a lone wording is not asked of", () => {
  const work = draft(screen("abc"));
  work.moveApart(["b", "c"]);
  assert.deepEqual([grouping(work), work.step()], ["a b c", undefined]);
});

test("a wording moved to another concern leaves its references behind", () => {
  const work = draft(screen("ab cd"));
  work.toggleReference("a", 7);
  work.moveTogether(["b"], "d");
  assert.deepEqual(work.groups(), [
    { wordings: ["a"], references: [7] },
    { wordings: ["c", "d", "b"], references: [] },
  ]);
});

test("a merge takes whole concerns, and each of their references once", () => {
  const work = draft(screen("ab cd e"));
  for (const [key, id] of [
    ["a", 1],
    ["c", 1],
    ["c", 2],
  ])
    work.toggleReference(key, id);
  work.join(["b", "d"]);
  assert.equal(grouping(work), "abcd e");
  assert.deepEqual(work.groupOf("d").references, [1, 2]);
});

test("a pair that an earlier merge has joined is not asked of", () => {
  const work = draft(screen("a b c d", { confirmed: "abcd", pairs: ["ab", "bc", "ac", "ad"] }));
  work.join(["a", "b"]);
  work.join(["b", "c"]);
  assert.deepEqual(acceptAll(work), ["pair ad"]);
});

test("a second tick takes a reference away", () => {
  const work = draft(screen("ab"));
  for (const [key, id] of [
    ["a", 1],
    ["a", 2],
    ["b", 1],
  ])
    work.toggleReference(key, id);
  assert.deepEqual(work.groupOf("a").references, [2]);
});

test("wordings that move after the references were checked are checked again", () => {
  const work = draft(screen("abc", { references: [1, 2] }));
  work.moveApart(["c"]);
  assert.deepEqual(acceptAll(work), ["group ab", "reference 1", "reference 2"]);
  work.reopen({ kind: "group", wordings: ["a", "b"] });
  work.moveApart(["b"]);
  assert.deepEqual(acceptAll(work), ["reference 1", "reference 2"]);
});

test("a draft is dropped when the case has changed or is saved, and is no other case's", () => {
  const work = draft(screen("ab"));
  work.moveApart(["b"]);
  assert.equal(grouping(draft(screen("ab"))), "a b");
  assert.equal(grouping(draft(screen("ab", { version: "2" }))), "ab");
  assert.equal(grouping(draft(screen("ab", { case: "other" }))), "ab");
  work.forget();
  assert.equal(grouping(draft(screen("ab"))), "ab");
});

test("an edit of a matched case is only offered after a reload, and not at all once it is what is stored", () => {
  draft(screen("a b", { is_matched: true })).join(["a", "b"]);
  const work = draft(screen("a b", { is_matched: true }));
  assert.deepEqual([grouping(work), work.step()], ["a b", undefined]);
  assert.equal(grouping(draft(screen("a b", { is_matched: true }), work.leftOver)), "ab");
  assert.equal(draft(screen("ba", { is_matched: true, version: "2" })).leftOver, null);
});

test("answers are carried to a case that has changed, and only what is new is asked", () => {
  const work = draft(screen("ab cd e", { confirmed: "ace", references: [1] }));
  work.moveApart(["b"]);
  work.toggleReference("b", 1);
  acceptAll(work);
  const now = (groups, references) => screen(groups, { confirmed: "acxy", pairs: ["ac"], references, version: "2" });
  const split = draft(now("ab cdz x y", [1]), work.state());
  assert.deepEqual([grouping(split), split.groupOf("b").references], ["a cdz b x y", [1]]);
  assert.deepEqual(acceptAll(split), ["group cz", "reference 1"]);
  assert.deepEqual(acceptAll(draft(now("ab cd", [1, 2]), work.state())), ["reference 2"]);
});

test("each merge of cards that the matcher rated differently asks which rating stands", () => {
  const given = screen("a b c d", { confirmed: "abcd" });
  ["supported", "supported", "unsupported", "unresolved"].forEach(
    (verdict, at) => (given.wordings["abcd"[at]].my_verdict = verdict),
  );
  const work = draft(given);
  work.join(["a", "b"]);
  assert.equal(work.step(), undefined);
  work.join(["a", "c"]);
  assert.deepEqual(work.step(), { kind: "stands", wordings: ["b", "c"] });
  work.letStand("c");
  assert.deepEqual([work.step(), work.state().standing], [undefined, ["c"]]);
  work.join(["a", "d"]);
  assert.equal(work.step().kind, "stands");
});

test("any run of edits keeps each wording once, survives a reload, and can be undone step by step", () => {
  let seed = 1;
  const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
  const keys = [..."abcdefgh"];
  const given = () => screen("abc defg h", { pairs: ["ad", "bh", "eh"], references: [1, 2] });
  for (let run = 0; run < 50; run++) {
    freshBrowser();
    const work = draft(given());
    const before = [];
    for (let turn = 0; turn < 20; turn++) {
      const edits = [() => work.join([pick(keys), pick(keys)]), () => work.toggleReference(pick(keys), pick([1, 2]))];
      const step = work.step();
      edits.push(step ? work.accept : () => work.reopen({ kind: "group", wordings: pick(work.groups()).wordings }));
      if (step?.kind === "group") {
        const moved = [pick(step.wordings)];
        edits.push(
          () => work.moveApart(moved),
          () => work.moveTogether(moved, pick(keys)),
        );
      }
      before.push(snapshot(work));
      pick(edits)();
      assert.deepEqual(
        work
          .groups()
          .flatMap((group) => group.wordings)
          .sort(),
        keys,
      );
      assert.ok(work.groups().every((group) => group.wordings.length));
      assert.deepEqual(snapshot(draft(given())), snapshot(work));
    }
    // One undo more than there were edits changes nothing.
    for (const expected of [before[0], ...before].reverse()) {
      work.undo();
      assert.deepEqual(snapshot(work), expected);
      assert.deepEqual(snapshot(draft(given())), expected);
    }
  }
});
