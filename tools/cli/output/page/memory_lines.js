/* global siteOf, locationOf, most */
/* exported linesOf, sumOf */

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
 * As in the text, a line has the memory of all its callers.
 * @param {ProcessHistory} history
 * @returns {Line[]} The largest first. One with no path has whatever the history does not list.
 */
function linesOf({ live_bytes: totals = [], paths = [] }) {
  /** @type {Map<string, {name: string, paths: MemoryPath[]}>} */
  const bySite = new Map();
  for (const { stack, first, bytes } of paths) {
    const site = siteOf(stack);
    if (!site) continue;
    const line = bySite.get(locationOf(site)) ||
      { name: (site.function ? `${site.function} at ` : "") + locationOf(site), paths: [] };
    line.paths.push({ stack, bytes: totals.map((_, row) => bytes[row - first] || 0), most: most(bytes) });
    bySite.set(locationOf(site), line);
  }
  const lines = [...bySite.values()].map(({ name, paths: own }) => {
    const bytes = sumOf(own, totals.length);
    return { name, bytes, most: most(bytes), paths: own.sort((a, b) => b.most - a.most) };
  }).sort((a, b) => b.most - a.most);
  const rest = sumOf(lines, totals.length).map((sum, row) => Math.max(totals[row] - sum, 0));
  lines.push({ name: "call paths that the history does not list", bytes: rest, most: most(rest), paths: [] });
  return lines.filter((line) => line.most > 0);
}
