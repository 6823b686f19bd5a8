import assert from "node:assert/strict";
import { test } from "node:test";
import { lineOpposite, nearestRow, rangesOf } from "../../reviewbench/web/assets/code/line-numbers.js";

const DIFF = [
  ["@", null, null, "@@ -10,4 +10,5 @@ sum(-1,2)"],
  [" ", 10, 10, ""],
  ["-", 11, null, ""],
  ["-", 12, null, ""],
  ["+", null, 11, ""],
  ["+", null, 12, ""],
  ["+", null, 13, ""],
  [" ", 13, 14, ""],
  ["@", null, null, "@@ -30,0 +32,2 @@"],
  ["+", null, 32, ""],
  ["+", null, 33, ""],
];
const ranges = (first, last) =>
  rangesOf(DIFF.slice(first, last + 1), "a.py").map((place) => [place.on_base, place.line, place.end_line]);

test("a line is found on the other side, inside a hunk or between hunks", () => {
  const before = [3, 10, 13, 14, 20, 31, 33, 34].map((line) => lineOpposite(DIFF, line, false));
  assert.deepEqual(before, [3, 10, 11, 13, 19, 30, 31, 31]);
  const after = [12, 19, 31].map((line) => lineOpposite(DIFF, line, true));
  assert.deepEqual(after, [11, 20, 34]);
});

test("a line that a view lacks gives the nearest row", () => {
  assert.equal(nearestRow(DIFF, { line: 99, on_base: false }), 10);
  assert.equal(nearestRow(DIFF, { line: 20, on_base: true }), 7);
  assert.equal(nearestRow([], { line: 1, on_base: true }), -1);
});

test("a range across removed and added lines cites each side", () => {
  assert.deepEqual(ranges(2, 6), [
    [true, 11, 12],
    [false, 11, 13],
  ]);
  assert.deepEqual(ranges(1, 3), [[true, 10, 12]]);
  assert.deepEqual(ranges(5, 7), [[false, 12, 14]]);
  assert.deepEqual([ranges(1, 1), ranges(0, 0)], [[[false, 10, null]], []]);
});
