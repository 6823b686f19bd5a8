// The cards fetched ahead. The one on screen changes only when the rater acts.
import { call } from "../common/api.js";

const LOW = 24;
const RENEW_MILLISECONDS = 20_000;

// A card gets another ticket when others' ratings move it to another round. It is still the same card.
/** @param {string} ticket */
const cardOf = (ticket) => (ticket.startsWith("practice.") ? ticket : ticket.split(".")[0]);

/** @param {HeldCard[]} taken @param {HeldCard[]} cards */
function without(taken, cards) {
  const names = new Set(taken.map((card) => cardOf(card.ticket)));
  return cards.filter((card) => !names.has(cardOf(card.ticket)));
}

// The first card, and those that repeat its message on other lines of its case. `_turn` in card_queue.py agrees.
/** @param {HeldCard[]} cards */
export function repeatsOf([first, ...others]) {
  /** @param {HeldCard} card */
  const mayJoin = (card) => card.place?.line && !card.practice && !card.revising;
  /** @param {HeldCard} card */
  const isAlike = (card) =>
    card.case === first.case && card.claim === first.claim && card.needs_evidence === first.needs_evidence;
  return [first, ...(mayJoin(first) ? others.filter((card) => mayJoin(card) && isAlike(card)) : [])];
}

/** @param {{ unsent(): Api.Answer[], onChange(): void }} options */
export function deck({ unsent, onChange }) {
  /** @type {DeckState} */
  const state = { cards: [], done: 0, left: 0, pace: null, loaded: false, trouble: "" };
  /** @type {Set<string> | null} */
  let answeredMeanwhile = null;
  let fetchedAt = 0;

  // Takes the place of a deal that is on its way, which may be older than what the rater has just changed.
  async function redeal() {
    // The server may not know of these yet, and would deal them again.
    const answered = (answeredMeanwhile = new Set());
    for (const { action, ticket } of unsent()) {
      if (action === "undo") answered.delete(cardOf(ticket));
      else if (action !== "flag") answered.add(cardOf(ticket));
    }
    const showing = state.cards[0]?.ticket;
    try {
      const known = new Map(state.cards.filter((card) => !card.revising).map((card) => [card.ticket, card]));
      const reply = await call("deck", { showing, holding: [...known.keys()] });
      if (answered !== answeredMeanwhile) return;
      for (const card of reply.cards) known.set(card.ticket, card);
      const kept = state.cards.filter((card, index) => index === 0 || card.interrupted);
      const fresh = reply.order.filter((ticket) => !answered.has(cardOf(ticket))).map((ticket) => known.get(ticket));
      const ahead = reply.order.length - fresh.length;
      state.cards = [...kept, ...without(kept, fresh)];
      Object.assign(state, { done: reply.done + ahead, left: reply.left - ahead, pace: reply.seconds_per_card });
      Object.assign(state, { loaded: true, trouble: "", canStop: reply.can_stop });
    } catch (error) {
      if (answered !== answeredMeanwhile) return;
      state.trouble = error.message;
    }
    // A deal is settled once the server has heard which card is on screen, so after a first one another is due.
    [answeredMeanwhile, fetchedAt] = [null, showing ? Date.now() : 0];
    onChange();
  }

  /** @param {HeldCard} card @param {number} step */
  function count(card, step) {
    if (card.practice || card.revising) return;
    state.done += step;
    state.left -= step;
  }

  return {
    state,
    redeal,
    refill() {
      if (!answeredMeanwhile) redeal();
    },
    isDue: () => Date.now() - fetchedAt > RENEW_MILLISECONDS,
    isLow: () => state.cards.length < LOW,
    // Takes the answered cards off the screen.
    next(answered = state.cards.slice(0, 1)) {
      state.cards = without(answered, state.cards);
      for (const card of answered) {
        answeredMeanwhile?.add(cardOf(card.ticket));
        count(card, 1);
      }
      onChange();
    },
    // Drops cards that the rater has made void, the one on screen too.
    /** @param {(card: HeldCard) => unknown} isVoid */
    discard(isVoid) {
      for (const card of state.cards.filter(isVoid)) answeredMeanwhile?.add(cardOf(card.ticket));
      state.cards = state.cards.filter((card) => !isVoid(card));
      onChange();
    },
    // Shows cards again, ahead of the one on screen.
    /** @param {HeldCard[]} cards @param {{ undone: boolean }} options */
    putBack(cards, { undone }) {
      if (state.cards[0]) state.cards[0].interrupted = true;
      state.cards = [...cards, ...without(cards, state.cards).filter((other) => !other.revising)];
      for (const card of cards) {
        if (card !== cards[0]) card.interrupted = true;
        answeredMeanwhile?.delete(cardOf(card.ticket));
        if (undone) count(card, -1);
      }
      onChange();
    },
    /** @param {(card: HeldCard) => boolean} isGone */
    dropAhead(isGone) {
      state.cards = state.cards.filter((card, index) => index === 0 || card.interrupted || !isGone(card));
    },
  };
}
