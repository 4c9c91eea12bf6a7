/* exported report, view, element, byId, counted, byteSize, amount, listed, siteOf, locationOf, frameText,
   facts, entries, worstEntries, programsOf, wordsIn, searchTextOf, wholeNumber, processName,
   worstFindings */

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

/** @param {number} bytes */
function byteSize(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const size = Number((bytes / 1024 ** unit).toFixed(1));
  return `${size} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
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
  return stack.find((frame) => !frame.binding && !frame.wrapper) || stack[0];
}

/** @param {Frame} frame */
function locationOf({ file, line, module, offset }) {
  const { folder } = view;
  if (!file) return module ? `${module}+${offset}` : `${offset} (generated code)`;
  return `${folder && file.startsWith(folder + "/") ? file.slice(folder.length + 1) : file}:${line}`;
}

/** @param {Frame} frame */
function frameText(frame) {
  return element("code", "", frame.function ? `${frame.function} at ` : "",
    element("span", "location", locationOf(frame)), frame.recursive ? " (recursive)" : "");
}

/** @param {[string, ...(Node|string)[]][]} rows Those with no content are left out. */
function facts(rows) {
  const list = element("dl", "facts");
  for (const [label, ...content] of rows) {
    if (content.some(Boolean)) list.append(element("dt", "", label), element("dd", "", ...content));
  }
  return list;
}

/** The entries of the worst one's kind, if it is more than a note. */
function worstEntries() {
  // A long wait comes first even as a note, but it is no verdict.
  const worst = entries.map(({ findings }) => findings[0]).find(({ severity }) => severity !== "note");
  if (!worst) return [];
  return entries.filter(({ findings: [first] }) =>
    first.kind === worst.kind && first.severity === worst.severity);
}

const worstFindings = () => worstEntries().flatMap(({ findings }) => findings);

/** @param {number} index */
function processName(index) {
  const { pid, rank } = report.processes[index];
  return `${rank ? `rank ${rank}, ` : ""}pid ${pid} ${programsOf([index]).join("")}`;
}

/** @param {number[]} processes @returns {string[]} Their programs' file names, each once. */
function programsOf(processes) {
  const names = processes.map((index) => (report.processes[index].command[0] || "").replace(/.*\//, ""));
  return [...new Set(names)].filter(Boolean);
}

/** @param {HTMLInputElement} input */
function wordsIn(input) {
  return input.value.toLowerCase().split(/\s+/).filter(Boolean);
}

/** @param {string[]} names @param {Frame[]} frames @returns {string} What a search looks in. */
function searchTextOf(names, frames) {
  const places = new Set(frames.map((frame) => `${frame.function} ${frame.module} ${locationOf(frame)}`));
  return [...names, ...places].join("\n").toLowerCase();
}
