import assert from "node:assert/strict";
import { test } from "node:test";
import { covers } from "../../reviewbench/web/assets/code/code-source.js";

const ROWS = [
  ["@", null, null, "hunk"],
  [" ", 1, 1, "kept"],
  ["-", 2, null, "removed"],
  ["+", null, 2, "added"],
  [" ", 3, 3, "last"],
];
const place = (rest) => ({ path: "a.py", line: null, end_line: null, on_base: false, ...rest });
const marked = (cited, path = "a.py") => ROWS.filter((row) => covers(cited, path, row)).map((row) => row[3]);

test("a place covers its lines, on its side of the change and in its file", () => {
  assert.deepEqual(marked(place({ line: 2 })), ["added"]);
  assert.deepEqual(marked(place({ line: 1, end_line: 2, on_base: true })), ["kept", "removed"]);
  assert.deepEqual(marked(place({ line: 2 }), "b.py"), []);
});

test("a place with no line covers none, in its file or another", () => {
  assert.deepEqual([marked(place()), marked(place(), "b.py"), marked(null)], [[], [], []]);
});
