/* global report, element, amount, listed, siteOf, locationOf, frameText, facts, programsOf,
   wholeNumber */
/* exported entryRow, stackList */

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
    frame.binding || frame.wrapper ? "passed-over" : "", frameText(frame), frame.wrapper ? " (wrapper)" : "",
    frame.source ? element("pre", "", frame.source) : "")));
}

/** @param {Frame[]} stack */
const pathKey = (stack) => stack.map(locationOf).join("\n");

/** @param {Finding} finding */
function relatedStacks(finding) {
  const suspects = new Map(finding.related.filter(({ role }) => role === "suspect")
    .map((path) => [path.call + pathKey(path.stack), path.count]));
  const chain = finding.related.filter(({ step }) => step).sort((a, b) => (a.step || 0) - (b.step || 0));
  /** @type {[string, Related[]][]} */
  const groups = [...roleTitles].map(([role, title]) =>
    [title, finding.related.filter((path) => path.role === role && !path.step)]);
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

/** @param {Finding} finding */
function findingBody(finding) {
  const processes = report.processes.length < 2 ? [] : finding.processes.map((index) => {
    const { rank, pid } = report.processes[index];
    return rank ? `rank ${rank}` : `pid ${pid}`;
  });
  /** @param {string} name @param {string} text */
  const figure = (name, text) => (name in finding.figures ? `${finding.figures[name]} ${text}` : "");
  const rows = facts([
    ["fix", element("strong", "", finding.advice)],
    ...finding.details.map(({ label, text }) => /** @type {[string, string]} */ ([label, text])),
    ["kernel", listed(finding.kernels)],
    ["name", listed(finding.names || [])],
    ["in", listed(processes)],
    ["before", figure("baseline", "in the baseline")],
    ["known", figure("known", "more, on paths that the baseline has")],
    ["hidden", figure("suppressed", "more, on paths that are suppressed")],
  ]);
  // A fixed finding has kept only its commonest path.
  const stacks = finding.related.length > 0 ? relatedStacks(finding) : [stackList(finding.stack)];
  return element("div", "body", rows, ...holdsTree(finding), ...stacks);
}

/**
 * @param {Finding} finding
 * @param {string} summary
 * @param {() => Node} body
 * @param {boolean} open
 */
function titledRow(finding, summary, body, open) {
  const site = siteOf(finding.stack);
  const tag = `${finding.change || ""} ${finding.severity}: ${finding.kind}`.trim();
  const programs = report.processes.length > 1 ? listed(programsOf(finding.processes)) : "";
  return expandable(finding.severity, [element("span", "tag", tag), " ", summary, " ",
    site ? frameText(site) : "", programs ? element("span", "program", ` in ${programs}`) : ""], body, open);
}

/** @param {Entry} entry @param {boolean} open */
function entryRow({ summary, advice, details, findings }, open) {
  const [first] = findings;
  /** @param {Finding[]} list */
  const rowsOf = (list) =>
    list.map((finding) => titledRow(finding, finding.summary, () => findingBody(finding), false));
  const members = () => element("div", "members", ...(details ?
    [findingBody(first), element("h3", "", "Its consequences"), ...rowsOf(findings.slice(1))] :
    [facts([["fix", element("strong", "", advice)]]), ...rowsOf(findings)]));
  return titledRow(first, summary, findings.length > 1 ? members : () => findingBody(first), open);
}
