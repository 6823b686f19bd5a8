import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { outbox } from "../../reviewbench/web/assets/common/outbox.js";
import { freshBrowser, heldCalls } from "./stand-ins.js";

const SAVED = { refused: {}, gone: [] };
const open = (options) => outbox({ isConnected: true }, options);
const tickets = (answers) => answers.map((answer) => answer.ticket);
let calls;

beforeEach(() => {
  freshBrowser();
  calls = heldCalls();
  // Nothing is sent until a test asks.
  globalThis.setTimeout = globalThis.setInterval = () => {};
});

test("answers from two tabs go in the order given, 25 at a time", async () => {
  const receipts = [];
  const tabs = [
    open({ position: () => ({ showing: "next" }), onReceipt: (receipt) => receipts.push(receipt) }),
    open(),
  ];
  const given = Array.from({ length: 30 }, (_, index) => `ticket ${index}`);
  given.forEach((ticket, index) => tabs[index % 2].add({ ticket }, "A claim"));
  tabs[0].flush();
  tabs[0].flush();
  await calls[0].reply(SAVED);
  await calls[1].reply(SAVED);
  assert.deepEqual(
    calls.map((call) => tickets(call.body.answers)),
    [given.slice(0, 25), given.slice(25)],
  );
  assert.equal(calls[0].body.showing, "next");
  assert.deepEqual(receipts, [SAVED, SAVED]);
  assert.deepEqual([tabs[1].waiting(), tabs[0].status.textContent], [[], "✓ Saved"]);
});

test("an answer given while others are on their way is sent after them", async () => {
  const mail = open();
  mail.add({ ticket: "a" }, "A claim");
  mail.flush();
  mail.add({ ticket: "b" }, "A claim");
  await calls[0].reply(SAVED);
  assert.deepEqual(tickets(calls[1].body.answers), ["b"]);
});

const FAILURES = {
  "a lost connection": (call) => call.drop(),
  "a signed-out rater": (call) => call.reply({ error: "Signed out." }, 403),
  "a database that is down": (call) => call.reply({ error: "No database." }, 503),
  "a proxy's own refusal": (call) => call.reply(null, 413),
};
for (const [name, fail] of Object.entries(FAILURES)) {
  test(`an answer outlasts ${name} and a reload, under the same id`, async () => {
    const mail = open();
    const id = mail.add({ ticket: "a", verdict: "supported" }, "A claim");
    mail.flush();
    await fail(calls[0]);
    assert.deepEqual([mail.status.textContent, mail.status.dataset.state], ["◌ 1 waiting to save", "trouble"]);
    open().flush();
    assert.deepEqual(calls[1].body.answers, [{ ticket: "a", verdict: "supported", id }]);
  });
}

const REFUSALS = {
  "a refused answer": (call, id) => call.reply({ refused: { [id]: "Locked." }, gone: [] }),
  "an answer in a refused request": (call) => call.reply({ error: "Locked." }, 422),
};
for (const [name, refuse] of Object.entries(REFUSALS)) {
  test(`${name} is not sent again, and is shown with its note after a reload`, async () => {
    const mail = open();
    const id = mail.add({ ticket: "a", verdict: "unsupported", evidence: "See line 4" }, "A claim");
    mail.flush();
    await refuse(calls[0], id);
    const reloaded = open();
    assert.deepEqual([reloaded.waiting(), reloaded.status.textContent], [[], "✕ 1 not saved"]);
    assert.match(reloaded.refusals.textContent, /Not saved: unsupported\. Locked\..*A claim.*See line 4/);
  });
}

test("an answer that gets a whole request refused costs no other", async () => {
  const mail = open();
  mail.addAll([{ ticket: "a" }, { ticket: "huge" }, { ticket: "b" }], "A claim");
  mail.flush();
  for (const call of calls) {
    const isTooLarge = tickets(call.body.answers).includes("huge");
    await (isTooLarge ? call.reply({ error: "Too large." }, 413) : call.reply(SAVED));
  }
  assert.deepEqual(
    calls.slice(1).map((call) => tickets(call.body.answers)),
    [["a"], ["huge"], ["b"]],
  );
  assert.equal(mail.status.textContent, "✕ 1 not saved");
});

test("a full storage takes none of the answers, and says so until it takes one", async (t) => {
  const mail = open();
  const full = t.mock.method(Object.getPrototypeOf(localStorage), "setItem", function (key, value) {
    if (Object.keys(this).length) throw new Error("Over the quota");
    this[key] = value;
  });
  assert.throws(() => mail.addAll([{ ticket: "a" }, { ticket: "b" }], "A claim"), /storage is full/);
  await mail.flush();
  assert.deepEqual([calls, mail.status.textContent], [[], "✕ Not saved: storage is full"]);
  full.mock.restore();
  mail.add({ ticket: "a" }, "A claim");
  mail.flush();
  await calls[0].reply(SAVED);
  assert.deepEqual([mail.status.textContent, mail.refusals.textContent], ["✓ Saved", ""]);
});
