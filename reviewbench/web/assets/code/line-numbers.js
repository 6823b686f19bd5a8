// Lines across the two sides of a change.
/** @param {Api.Row} row @param {boolean} onBase */
export const lineOf = ([, old, fresh], onBase) => (onBase ? old : fresh);

// The same line on the other side. An added or removed line gives the start of what stands in its place.
/** @param {Api.Row[]} diff @param {number} line @param {boolean} onBase */
export function lineOpposite(diff, line, onBase) {
  const [from, to] = onBase ? [0, 1] : [1, 0];
  let next = [1, 1];
  let changeStart = next;
  for (const [kind, old, fresh, text] of diff) {
    const numbers = [old, fresh];
    if (kind === "@") {
      // A side with no lines is numbered by the line before it.
      const starts = [...text.matchAll(/[-+](\d+),(\d+)/g)].map(([, start, count]) => +start + (+count ? 0 : 1));
      if (line < starts[from]) break;
      next = changeStart = starts;
    } else if (numbers[from] === line) return numbers[to] ?? changeStart[to];
    else {
      next = numbers.map((number, side) => (number ? number + 1 : next[side]));
      if (kind === " ") changeStart = next;
    }
  }
  return line - next[from] + next[to];
}

/** @param {Api.Row[]} rows @param {Place} place */
export function nearestRow(rows, { line, on_base }) {
  const distances = rows.map((row) => Math.abs((lineOf(row, on_base) ?? Infinity) - line));
  return distances.reduce((best, distance, index) => (distance < (distances[best] ?? Infinity) ? index : best), -1);
}

// One range, or one on each side where the rows hold both removed and added lines.
/** @param {Api.Row[]} rows @param {string} path @returns {Place[]} */
export function rangesOf(rows, path) {
  const needsBase = rows.some(([, old, fresh]) => old && !fresh);
  const needsHead = !needsBase || rows.some(([, old, fresh]) => fresh && !old);
  const sides = [...(needsBase ? [true] : []), ...(needsHead ? [false] : [])];
  return sides.flatMap((on_base) => {
    const lines = rows.map((row) => lineOf(row, on_base)).filter(Boolean);
    return lines.length ? [{ path, line: lines[0], end_line: lines.length > 1 ? lines.at(-1) : null, on_base }] : [];
  });
}
