/* exported report, element, byId, counted, byteSize, amount, listed, siteOf, locationOf, frameText,
   facts, worstGroup */

/** @type {{folder: string, report: AuditReport}} */
const { folder, report } = JSON.parse(byId("data").textContent || "");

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

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  const plural = noun.endsWith("s") ? "es" : "s";
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : plural}`;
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
  return stack.find((frame) => !frame.binding) || stack[0];
}

/** @param {Frame} frame */
function locationOf({ file, line, module, offset }) {
  if (!file) return `${module}+${offset}`;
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

/** The findings of the worst one's kind, if it is more than a note. */
function worstGroup() {
  const [worst] = report.findings;
  if (!worst || worst.severity === "note") return [];
  return report.findings.filter((other) => other.kind === worst.kind &&
    other.severity === worst.severity);
}
