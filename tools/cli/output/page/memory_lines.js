/* global siteOf, locationOf, most */
/* exported linesOf, callersOf, sumOf */

/** @typedef {{stack: Frame[], bytes: number[], most: number}} MemoryPath */
/**
 * @typedef {object} Line
 * @property {string} name
 * @property {number[]} bytes For each sample.
 * @property {number} most
 * @property {MemoryPath[]} paths The largest first.
 */

/** @param {{bytes: number[]}[]} parts @param {number} length */
function sumOf(parts, length) {
  const sum = new Array(length).fill(0);
  for (const { bytes } of parts) bytes.forEach((value, row) => { sum[row] += value; });
  return sum;
}

/**
 * @param {MemoryPath[]} paths
 * @param {(stack: Frame[]) => Frame|undefined} frameOf
 * @returns {Line[]} One for each place that it gives, with the largest first.
 */
function groupedBy(paths, frameOf) {
  /** @type {Map<string, {name: string, own: MemoryPath[]}>} */
  const groups = new Map();
  for (const path of [...paths].sort((a, b) => b.most - a.most)) {
    const frame = frameOf(path.stack);
    const place = frame ? locationOf(frame) : "no known caller";
    const name = frame && frame.function ? `${frame.function} at ${place}` : place;
    // The copies of a template are one place, but functions that a macro put on one line are not.
    const key = name.replace(/(?<=\w)<.*>/, "");
    const group = groups.get(key) || { name, own: [] };
    group.own.push(path);
    groups.set(key, group);
  }
  return [...groups.values()].map(({ name, own }) => {
    const bytes = sumOf(own, own[0].bytes.length);
    return { name, bytes, most: most(bytes), paths: own };
  }).sort((a, b) => b.most - a.most);
}

/**
 * As in the text, a line has the memory of all its callers.
 * @param {ProcessHistory} history
 * @returns {Line[]} The largest first. One with no path has whatever the history does not list.
 */
function linesOf({ live_bytes: totals = [], paths = [] }) {
  const lines = groupedBy(paths.filter(({ stack }) => stack.length > 0).map(({ stack, first, bytes }) =>
    ({ stack, bytes: totals.map((_, row) => bytes[row - first] || 0), most: most(bytes) })), siteOf);
  const rest = sumOf(lines, totals.length).map((sum, row) => Math.max(totals[row] - sum, 0));
  lines.push({ name: "call paths that the history does not list", bytes: rest, most: most(rest), paths: [] });
  return lines.filter((line) => line.most > 0);
}

/** @param {Line} line @returns {Line[]} As in the text: the nearest callers that differ, if any do. */
function callersOf({ paths }) {
  const callersAt = (/** @type {number} */ steps) =>
    groupedBy(paths, (stack) => stack[stack.indexOf(/** @type {Frame} */ (siteOf(stack))) + steps]);
  const deepest = most(paths.map(({ stack }) => stack.length));
  for (let steps = 1; steps < deepest; steps++) {
    const callers = callersAt(steps);
    if (callers.length > 1) return callers;
  }
  return callersAt(1);
}
