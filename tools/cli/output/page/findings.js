/* global report, element, byId, amount, listed, siteOf, locationOf, frameText, facts */
/* exported showFindings */

const roleTitles = new Map([
  ["path", "Call paths"],
  ["enqueued", "Enqueued by"],
  ["created", "Created by"],
  ["retained", "Retained by"],
  ["released", "Released by"],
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
  return element("ol", "stack", ...stack.map((frame) => element("li", frame.binding ? "binding" : "",
    frameText(frame), frame.source ? element("pre", "", frame.source) : "")));
}

/** @param {Frame[]} stack */
const pathKey = (stack) => stack.map(locationOf).join("\n");

/** @param {Finding} finding */
function relatedStacks(finding) {
  const suspects = new Map(finding.related.filter(({ role }) => role === "suspect")
    .map((path) => [path.call + pathKey(path.stack), path.count]));
  return [...roleTitles].flatMap(([role, title]) => {
    const paths = finding.related.filter((path) => path.role === role);
    if (paths.length === 0) return [];
    return [element("h3", "", title), ...paths.map((path) => {
      const unpaired = suspects.get(path.call + pathKey(path.stack));
      const site = siteOf(path.stack);
      const mark = unpaired ? element("span", "tag error", `SUSPECT: ${unpaired} with no release `) : "";
      const summary = [mark, `${path.count.toLocaleString("en-US")}× ${path.call} in `,
        site ? frameText(site) : "an unknown location"];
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
  return element("div", "body", rows, ...holdsTree(finding), ...relatedStacks(finding));
}

/** @param {Finding} finding @param {boolean} open */
function findingRow(finding, open) {
  const site = siteOf(finding.stack);
  const tag = `${finding.change || ""} ${finding.severity}: ${finding.kind}`.trim();
  return expandable(finding.severity, [element("span", "tag", tag), " ", finding.summary, " ",
    site ? frameText(site) : ""], () => findingBody(finding), open);
}

/** @param {Finding} finding */
function searchText(finding) {
  const frames = new Set(finding.related.flatMap((path) => path.stack)
    .map((frame) => `${frame.function} ${frame.module} ${locationOf(frame)}`));
  return [finding.kind, finding.summary, ...finding.calls, ...finding.kernels,
    ...(finding.names || []), ...frames].join("\n").toLowerCase();
}

function showAccepted() {
  const lines = report.suppressions.map(({ rule, file, line, hits }) =>
    `${hits > 0 ? `suppressed ${hits}×` : "unused rule"}: ${rule} (${file}:${line})`);
  const gone = report.gaps.length === 0 ? "fixed" : "not seen";
  for (const { kind, summary } of report.baseline ? report.baseline.fixed : []) {
    lines.push(`${gone}: ${kind}: ${summary}`);
  }
  for (const line of lines) byId("accepted").append(element("p", "hint", line));
}

function showFindings() {
  const pageSize = 100;
  const filter = /** @type {HTMLInputElement} */ (byId("filter"));
  const chooser = /** @type {HTMLSelectElement} */ (byId("kind"));
  const choices = new Set([...report.findings.map(({ severity }) => severity),
    ...report.findings.map(({ kind }) => kind)]);
  chooser.append(new Option("all", ""), ...[...choices].map((choice) => new Option(choice)));

  /** @type {string[]} */
  const texts = [];
  let matching = report.findings;
  const showMore = () => {
    const list = byId("list");
    const first = list.children.length;
    list.append(...matching.slice(first, first + pageSize).map((finding) =>
      findingRow(finding, matching.length === 1)));
    byId("more").hidden = list.children.length >= matching.length;
    byId("shown").textContent = report.findings.length === 0 ? "none" :
      `${matching.length.toLocaleString("en-US")} of ${report.findings.length.toLocaleString("en-US")}`;
    return list.children[first];
  };
  filter.oninput = chooser.onchange = () => {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    matching = report.findings.filter((finding, i) =>
      ["", finding.kind, finding.severity].includes(chooser.value) &&
      words.every((word) => (texts[i] = texts[i] || searchText(finding)).includes(word)));
    byId("list").replaceChildren();
    showMore();
  };
  byId("more").onclick = () => /** @type {HTMLElement} */ (showMore().firstChild).focus();
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filter) return;
    event.preventDefault();
    filter.focus();
  });
  showMore();
  showAccepted();
}
