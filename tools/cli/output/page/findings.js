/* global element, amount, listed, siteOf, locationOf, frameText, facts, wholeNumber, partsOf, view,
   hasSeveralProcesses, processName, byteSize, counted */
/* exported entryRow, stackList, titleOf, expandable */

const roleTitles = new Map([
  ["path", "Call paths"],
  ["live", "Alive at that moment"],
  ["failed", "Left behind after this call failed"],
  ["holder", "Kept alive by objects from"],
  ["mismatched", "The objects of different contexts come from"],
  ["enqueued", "Enqueued by"],
  ["created", "Created by"],
  ["mapped", "Mapped by"],
  ["waited", "Waited for by"],
  ["retained", "Retained by"],
  ["released", "Released by"],
  ["released-earlier", "An earlier object at this address was released by"],
]);

/**
 * Its content is made when it is first opened, which keeps a long report quick.
 * @param {string} className
 * @param {(Node|string)[]} summary
 * @param {() => Node} content
 * @param {boolean} open
 */
function expandable(className, summary, content, open) {
  const details = /** @type {HTMLDetailsElement} */ (
    element("details", className, element("summary", "", ...summary)));
  const fill = () => details.children.length === 1 && details.append(content());
  details.addEventListener("toggle", fill);
  details.open = open;
  if (open) fill();
  return details;
}

/** @param {Frame[]} stack */
function stackList(stack) {
  return element("ol", "stack", ...stack.map((frame) => element("li",
    frame.binding || frame.wrapper || frame.library ? "passed-over" : "",
    frameText(frame), frame.wrapper ? " (wrapper)" : "",
    frame.source ? element("pre", "", frame.source) : "")));
}

/** @param {Frame[]} stack */
const pathKey = (stack) => stack.map(locationOf).join("\n");

/** @param {Finding} finding */
function relatedStacks(finding) {
  const suspects = new Map(finding.related.filter(({ role }) => role === "suspect")
    .map((path) => [path.call + pathKey(path.stack), path.count]));
  const chain = finding.related.filter(({ step }) => step).sort((a, b) => (a.step || 0) - (b.step || 0));
  // What was live is that of one moment in one process, as in the rows.
  const relatedFor = (/** @type {string} */ role) =>
    (role === "live" ? partsOf(finding)[0] : finding).related;
  /** @type {[string, Related[]][]} */
  const groups = [...roleTitles].map(([role, title]) =>
    [title, relatedFor(role).filter((path) => path.role === role && !path.step)]);
  groups.splice(1, 0, ["It waits for", chain]);
  return groups.flatMap(([title, paths]) => {
    if (paths.length === 0) return [];
    return [element("h3", "", title), ...paths.map((path) => {
      const unpaired = suspects.get(path.call + pathKey(path.stack));
      const site = siteOf(path.stack);
      const mark = unpaired ? element("span", "tag error", `SUSPECT: ${unpaired} with no release `) : "";
      const what = path.role === "live" ? `${amount({ object: "object", ...path })} from` :
        `${wholeNumber(path.count)}× ${path.call}${path.error ? ` (${path.error})` : ""} in`;
      const summary = [mark, `${what} `, site ? frameText(site) : "an unknown location"];
      return expandable(unpaired ? "suspect" : "", summary, () => stackList(path.stack),
        Boolean(unpaired) || path === finding.related[0]);
    })];
  });
}

/** @param {Finding} finding */
function holdsTree(finding) {
  const entries = finding.holds_tree || finding.holds.map((objects) => ({ ...objects, depth: 0 }));
  if (entries.length === 0) return [];
  const ancestors = [element("li", "", amount(finding))];
  for (const entry of entries) {
    ancestors.length = Math.min(entry.depth + 1, ancestors.length);
    const item = element("li", "", `└ ${amount(entry)}`);
    ancestors[ancestors.length - 1].append(element("ul", "", item));
    ancestors.push(item);
  }
  return [element("h3", "", "Keeps alive, though the program released them"),
    element("ul", "tree", ancestors[0])];
}

/** @param {Entry} entry */
function sharesByProcess({ shares, findings: [first] }) {
  if (!hasSeveralProcesses || first.processes.length === 0) return [];
  const items = shares.length === 0 ? first.processes.map(processName) : shares.map(([index, count, bytes]) =>
    `${wholeNumber(count)}${bytes ? ` (${byteSize(bytes)})` : ""} in ${processName(index)}`);
  return [element("h3", "", "By process"),
    element("ul", "shares", ...items.map((item) => element("li", "", item)))];
}

/** @param {Finding} finding */
function stacksOf(finding) {
  // A fixed finding has kept only its commonest path.
  const stacks = finding.related.length > 0 ? relatedStacks(finding) : [stackList(finding.stack)];
  return [...holdsTree(finding), ...stacks];
}

/**
 * @param {Entry} entry
 * @param {string} standing Such as "fixed" or "suppressed". It is empty if the finding counts.
 */
function titleOf({ summary, findings: [first] }, standing) {
  const tag = `${standing || `${first.change || ""} ${first.severity}`}: ${first.kind}`.trim();
  const site = siteOf(first.stack);
  const kernels = first.kernels.length > 2 ?
    [first.kernels[0], counted(first.kernels.length - 1, "other")] : first.kernels;
  const names = new Set(first.processes.map((index) => view.processes[index].name));
  const owners = first.processes.length === 1 ? processName(first.processes[0]) :
    `${counted(first.processes.length, "process")}${names.size === 1 ? ` of ${[...names][0]}` : ""}`;
  return [element("span", "tag", tag), " ", summary, " ", site ? frameText(site) : "",
    element("span", "program", kernels.length > 0 ? ` · kernel ${listed(kernels)}` : "",
      hasSeveralProcesses && first.processes.length > 0 ? ` · in ${owners}` : "")];
}

/** @param {Entry} entry @param {string} standing @param {boolean} open @returns {HTMLElement} */
function entryRow(entry, standing, open) {
  const { findings, members = [], is_list: isList } = entry;
  const body = () => {
    const own = [facts(entry.rows), ...sharesByProcess(entry)];
    if (findings.length === 1) return element("div", "body", ...own, ...stacksOf(findings[0]));
    const rows = members.map((member, i) =>
      entryRow({ ...member, findings: [findings[i]] }, standing, false));
    if (isList) return element("div", "members", ...own, ...rows);
    return element("div", "members", element("div", "body", ...own, ...stacksOf(findings[0])),
      element("h3", "", "Its consequences"), ...rows.slice(1));
  };
  const tone = !standing ? findings[0].severity : standing === "fixed" ? "clean" : "accepted";
  return expandable(tone, titleOf(entry, standing), body, open);
}
