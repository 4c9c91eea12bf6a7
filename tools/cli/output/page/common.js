/* exported report, view, element, byId, counted, byteSize, amount, listed, siteOf, locationOf, frameText,
   facts, entries, worstEntries, wordsIn, searchTextOf, wholeNumber, worstFindings, swatch, colorOf, most,
   partsOf */

/** @type {{view: View, report: AuditReport}} */
const { view, report } = JSON.parse(byId("data").textContent || "");

/** @type {Entry[]} Findings with one cause are one entry, and what to change first comes first. */
const entries = view.entries.map((entry) =>
  ({ ...entry, findings: entry.findings.map((index) => report.findings[index]) }));

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * All text reaches the page through here or through textContent, so it is never markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {number} value */
function wholeNumber(value) {
  return Math.round(value).toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  const plural = noun.endsWith("s") ? "es" : "s";
  return `${wholeNumber(count)} ${noun}${count === 1 ? "" : plural}`;
}

/** @param {number} bytes It reads as in the text. */
function byteSize(bytes) {
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  let unit = 1;
  while (bytes / 1024 ** unit >= 1023.95 && unit < 4) unit++;
  // A tie goes to the even digit there, and toFixed would round it up.
  const tenths = bytes / 1024 ** unit * 10;
  const rounded = tenths % 2 === 0.5 ? Math.floor(tenths) : Math.round(tenths);
  return `${(rounded / 10).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

/** @param {number[]} values */
function most(values) {
  return values.reduce((highest, value) => Math.max(highest, value), 0);
}

/** @param {number} index Of a series. There is no last colour. @returns {string} As #rrggbb. */
function colorOf(index) {
  const palette = ["#2f7de1", "#e0701a", "#1fa37a", "#b05ad6", "#c9a400", "#d6508c", "#2aa7b8"];
  // Each turns the colour wheel by the golden angle, which keeps neighbours apart.
  const channel = (/** @type {number} */ third) =>
    Math.round(135 + 65 * Math.cos(2.4 * index + third * 2 * Math.PI / 3)).toString(16);
  return palette[index] || `#${[0, 1, 2].map(channel).join("")}`;
}

/** @param {string} color */
function swatch(color) {
  const made = element("i", "swatch");
  made.style.background = color;
  return made;
}

/** @param {ObjectTotal} objects */
function amount({ object, count, bytes }) {
  const noun = object === "svm" || object === "usm" ? `${object.toUpperCase()} allocation` : object;
  return counted(count, noun) + (bytes ? ` (${byteSize(bytes)})` : "");
}

/** @param {string[]} items */
function listed(items) {
  const last = items.length - 1;
  return last < 1 ? items.join("") : `${items.slice(0, last).join(", ")} and ${items[last]}`;
}

/** @param {Frame[]} stack @returns {Frame|undefined} */
function siteOf(stack) {
  return stack.find((frame) => !frame.binding && !frame.wrapper && !frame.library) || stack[0];
}

/** @param {Frame} frame */
function locationOf({ file, line, module, offset }) {
  const { folder } = view;
  if (!file && module === "java" && offset === "0x0") return "an unknown line";
  if (!file) return module ? `${module}+${offset}` : `${offset} (generated code)`;
  return `${folder && file.startsWith(folder + "/") ? file.slice(folder.length + 1) : file}:${line}`;
}

/** @param {Frame} frame */
function frameText(frame) {
  return element("code", "", frame.function ? `${frame.function} at ` : "",
    element("span", "location", locationOf(frame)), frame.recursive ? " (recursive)" : "");
}

/** @param {Row[]} rows As the text has them: one with no label continues the one above. */
function facts(rows) {
  const list = element("dl", "facts");
  for (const [label, text] of rows) {
    if (label || !list.lastChild) {
      list.append(element("dt", "", label), element("dd", label === "fix" ? "fix" : ""));
    }
    const source = /^ *\| /.exec(text);
    const pieces = text.split(/(\S+(?::\d+|\+0x[\da-f]+)\b)/).map((piece, i) =>
      (i % 2 === 1 ? element("span", "location", piece) : piece));
    /** @type {HTMLElement} */ (list.lastChild).append(
      source ? element("pre", "", text.slice(source[0].length)) : element("div", "", ...pieces));
  }
  return list;
}

/** @param {Finding} finding @returns {Evidence[]} The JSON leaves out what a part shares with its finding. */
function partsOf(finding) {
  return (finding.parts || [{}]).map((part) => ({ ...finding, ...part }));
}

/** The entries of the worst one's kind, if it is a crash or more than a note. */
function worstEntries() {
  // A long wait comes first even as a note, but it is no verdict. What may be a crash is one.
  const worst = entries.map(({ findings }) => findings[0]).find(({ kind, severity }) =>
    severity !== "note" || (kind === "crash" && report.verdict !== "clean"));
  if (!worst) return [];
  return entries.filter(({ findings: [first] }) =>
    first.kind === worst.kind && first.severity === worst.severity);
}

const worstFindings = () => worstEntries().flatMap(({ findings }) => findings);

/** @param {HTMLInputElement} input */
function wordsIn(input) {
  return input.value.toLowerCase().split(/\s+/).filter(Boolean);
}

/** @param {string[]} names @param {Frame[]} frames @returns {string} What a search looks in. */
function searchTextOf(names, frames) {
  const places = new Set(frames.map((frame) => `${frame.function} ${frame.module} ${locationOf(frame)}`));
  return [...names, ...places].join("\n").toLowerCase();
}
