import assert from "node:assert/strict";
import { test } from "node:test";
import { deck, repeatsOf } from "../../reviewbench/web/assets/rating/deck.js";
import { heldCalls } from "./stand-ins.js";

// A ticket is one letter, so a string is a list of cards.
const card = (ticket, rest) => ({ ticket, claim: `Claim ${ticket}`, ...rest });
const shown = (cards) => cards.state.cards.map((held) => held.ticket).join("");
const counts = (cards) => [cards.state.done, cards.state.left];

async function dealt(order, unsent = []) {
  const calls = heldCalls();
  const drawn = [];
  const cards = deck({ unsent: () => unsent, onChange: () => drawn.push(shown(cards)) });
  function reply(order, rest) {
    const call = calls.at(-1);
    const lacking = [...order].filter((ticket) => !call.body.holding.includes(ticket)).map((ticket) => card(ticket));
    return call.reply({
      order: [...order],
      cards: lacking,
      done: 0,
      left: 10,
      seconds_per_card: null,
      can_stop: false,
      ...rest,
    });
  }
  const refill = (order, rest) => (cards.refill(), reply(order, rest));
  await refill(order);
  return { cards, calls, drawn, reply, refill };
}

test("a refill takes the server's order and figures, and asks only for the cards it lacks", async () => {
  const { cards, calls, drawn, refill } = await dealt("abc");
  await refill("acd", { done: 4, left: 6, seconds_per_card: 12.5, can_stop: true });
  assert.deepEqual(calls[1].body, { showing: "a", holding: ["a", "b", "c"] });
  assert.deepEqual(cards.state, {
    cards: [card("a"), card("c"), card("d")],
    done: 4,
    left: 6,
    pace: 12.5,
    canStop: true,
    loaded: true,
    trouble: "",
  });
  assert.deepEqual(drawn, ["abc", "acd"]);
});

test("the card on screen stays, whether the server moves it or drops it", async () => {
  const { cards, refill } = await dealt("abc");
  const [onScreen] = cards.state.cards;
  for (const order of ["cab", "cb"]) {
    await refill(order);
    assert.equal(shown(cards), "acb");
    assert.equal(cards.state.cards[0], onScreen);
  }
});

test("a card that has moved to another round is not shown twice", async () => {
  const { cards, refill } = await dealt(["a.first", "practice.1", "practice.2"], [{ ticket: "b.first" }]);
  await refill(["a.tiebreak", "b.tiebreak", "practice.1", "practice.2"]);
  assert.equal(shown(cards), "a.firstpractice.1practice.2");
  cards.next();
  await refill(["practice.1", "a.tiebreak"]);
  cards.putBack([card("a.first")], { undone: true });
  assert.equal(shown(cards), "a.firstpractice.1");
});

test("an unsent answer counts as done, unless it is a flag or was undone", async () => {
  const unsent = [
    { ticket: "a" },
    { ticket: "b", action: "skip" },
    { ticket: "c", action: "flag" },
    { ticket: "d" },
    { ticket: "d", action: "undo" },
  ];
  const { cards } = await dealt("abcde", unsent);
  assert.equal(shown(cards), "cde");
  assert.deepEqual(counts(cards), [2, 8]);
});

test("a card answered during a refill is not dealt again", async () => {
  const { cards, reply } = await dealt("abc");
  cards.refill();
  cards.next();
  await reply("abcd");
  assert.equal(shown(cards), "bcd");
  assert.deepEqual(counts(cards), [1, 9]);
});

test("a card answered and undone during a refill is not counted", async () => {
  const { cards, reply } = await dealt("abc");
  cards.refill();
  cards.next();
  cards.putBack([card("a")], { undone: true });
  await reply("abc");
  assert.equal(shown(cards), "abc");
  assert.deepEqual(counts(cards), [0, 10]);
});

test("cards discarded during a refill stay away, the one on screen too", async () => {
  const { cards, reply } = await dealt("abc");
  cards.refill();
  cards.discard((held) => held.ticket !== "b");
  await reply("abcd");
  assert.equal(shown(cards), "bd");
});

test("only one refill runs at a time", async () => {
  const { cards, calls } = await dealt("a");
  cards.refill();
  cards.refill();
  assert.equal(calls.length, 2);
});

test("a redeal takes the place of a refill on its way, whose late reply or failure changes nothing", async () => {
  for (const end of [(call) => call.reply({ order: ["x"], cards: [card("x")] }), (call) => call.drop()]) {
    const { cards, calls, reply } = await dealt("ab");
    cards.refill();
    cards.discard(() => true);
    cards.redeal();
    await end(calls[1]);
    assert.deepEqual([shown(cards), cards.state.trouble], ["", ""]);
    await reply("cd");
    assert.equal(shown(cards), "cd");
  }
});

test("a failed refill keeps the cards and says why, until one succeeds", async () => {
  const { cards, calls, refill } = await dealt("ab");
  cards.refill();
  await calls[1].drop();
  assert.deepEqual([shown(cards), cards.state.trouble], ["ab", "The server cannot be reached."]);
  await refill("abc");
  assert.deepEqual([shown(cards), cards.state.trouble], ["abc", ""]);
});

test("an answer counts once and an undo takes it back, but practice and revisions never count", async () => {
  const { cards } = await dealt("ab");
  cards.next();
  assert.deepEqual(counts(cards), [1, 9]);
  cards.putBack([card("a")], { undone: true });
  assert.deepEqual(counts(cards), [0, 10]);
  for (const kind of [{ practice: {} }, { revising: {} }]) {
    cards.putBack([card("x", kind)], { undone: false });
    cards.next();
    assert.deepEqual([shown(cards), ...counts(cards)], ["ab", 0, 10]);
  }
});

test("a card that a revision interrupts comes next, even if the server drops it", async () => {
  const { cards, calls, refill } = await dealt("abc");
  cards.putBack([card("x", { revising: {} })], { undone: false });
  cards.dropAhead((held) => held.ticket !== "c");
  assert.equal(shown(cards), "xac");
  await refill("d");
  assert.deepEqual(calls[1].body.holding, ["a", "c"]);
  assert.equal(shown(cards), "xad");
});

test("a second revision replaces the first", async () => {
  const { cards } = await dealt("ab");
  for (const ticket of "xy") cards.putBack([card(ticket, { revising: {} })], { undone: false });
  assert.equal(shown(cards), "yab");
});

test("a deck is low under 24 cards, and due 20 seconds after a refill", async (t) => {
  let now = 1_000_000;
  t.mock.method(Date, "now", () => now);
  const { cards, refill } = await dealt("abcdefghijklmnopqrstuvwx");
  assert.ok(cards.isDue(), "the server has yet to hear which card is on screen");
  await refill("abcdefghijklmnopqrstuvwx");
  now += 20_000;
  assert.deepEqual([cards.isLow(), cards.isDue()], [false, false]);
  now += 1;
  cards.next();
  assert.deepEqual([cards.isLow(), cards.isDue()], [true, true]);
});

test("repeats are one message on lines of one case, and never a revision or a card that needs more", () => {
  const repeat = (ticket, rest) => ({ ticket, case: "c1", claim: "Too long.", place: { line: 1 }, ...rest });
  const unlike = [{ case: "c2" }, { claim: "Unused." }, { place: null }, { revising: {} }, { needs_evidence: true }];
  const held = [repeat("a"), ...unlike.map((rest) => repeat("x", rest)), repeat("b")];
  assert.deepEqual(repeatsOf(held), [held[0], held.at(-1)]);
  assert.equal(repeatsOf([repeat("r", { revising: {} }), ...held]).length, 1);
});
