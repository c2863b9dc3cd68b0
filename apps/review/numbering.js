// What else has to move when a tooth gets another number.

/**
 * The new number of each neighbour that follows a tooth, so that the arch keeps its order. Those in its way are pushed
 * along. If none is and it moves towards the midline, the unbroken row behind it closes up. Empty if one would fall off.
 * @param {number[]} chart the jaw's numbers in order @param {number[]} present @param {number} from @param {number} to
 * @returns {Map<number, number>}
 */
export function shifted(chart, present, from, to) {
  const [start, end] = [chart.indexOf(from), chart.indexOf(to)];
  const [way, moves] = [Math.sign(end - start), new Map()];
  for (let at = start + way, last = end; chart[at]; at += way) {
    if (!present.includes(chart[at])) continue;
    if ((at - last) * way > 0) break;
    if (!chart[(last += way)]) return new Map();
    moves.set(chart[at], chart[last]);
  }
  if (!moves.size && ((chart.length - 1) / 2 - start) * way > 0) {
    for (let at = start - way; present.includes(chart[at]); at -= way) moves.set(chart[at], chart[at + end - start]);
  }
  return moves;
}
