/* global report, view, entries, element, byId, entryRow, processWords, chosenProcess, hasSeveralProcesses,
   wordsIn, searchTextOf, wholeNumber */
/* exported showLists */

/** @param {Finding[]} findings @param {Words[]} words @returns {Entry[]} One for each finding. */
const entriesOf = (findings, words) => findings.map((finding, i) => ({ ...words[i], findings: [finding] }));

/** @param {Entry[]} list */
const findingsIn = (list) => list.flatMap(({ findings }) => findings);

/** @type {Map<Finding, string>} */
const searchTexts = new Map();

/** @param {Finding} finding @param {string} choice A kind or a severity. @param {string[]} words */
function matches(finding, choice, words) {
  if (!["", finding.kind, finding.severity].includes(choice)) return false;
  if (chosenProcess() >= 0 && !finding.processes.includes(chosenProcess())) return false;
  if (words.length === 0) return true;
  const text = searchTexts.get(finding) || searchTextOf(
    [finding.kind, finding.summary, ...finding.calls, ...finding.kernels, ...(finding.names || []),
      ...(hasSeveralProcesses ? finding.processes.map(processWords) : [])],
    [...finding.stack, ...finding.related.flatMap((path) => path.stack)]);
  searchTexts.set(finding, text);
  return words.every((word) => text.includes(word));
}

/** One list of findings. It lays out a page of them at a time, and none while it is closed. */
class FindingList {
  /** @param {string} name @param {Entry[]} all @param {boolean} isCurrent Whether they count. */
  constructor(name, all, isCurrent) {
    this.name = name;
    this.all = this.matching = all;
    this.isCurrent = isCurrent;
    this.rows = element("div", "rows");
    this.more = element("button", "", "Show more");
    this.more.onclick = () => /** @type {HTMLElement} */ (this.showMore().firstChild).focus();
    this.title = element("summary", "");
    this.box = /** @type {HTMLDetailsElement} */ (
      element("details", "list", this.title, this.rows, this.more));
    this.box.id = name.toLowerCase().replace(" ", "-");
    this.box.addEventListener("toggle", () => this.rows.children.length === 0 && this.showMore());
  }

  showMore() {
    const pageSize = 100;
    const first = this.rows.children.length;
    const page = this.box.open ? this.matching.slice(first, first + pageSize) : [];
    const standing = this.isCurrent ? "" : this.name.toLowerCase();
    this.rows.append(...page.map((entry) => entryRow(entry, standing, this.matching.length === 1)));
    this.more.hidden = this.rows.children.length >= this.matching.length;
    return this.rows.children[first];
  }

  /** @param {string} choice @param {string[]} words @returns {number} How many findings match. */
  filter(choice, words) {
    // A search picks single findings out of those that are folded.
    this.matching = this.all.flatMap((entry) => {
      const isFound = entry.findings.map((finding) => matches(finding, choice, words));
      if (isFound.every(Boolean)) return [entry];
      return entriesOf(entry.findings, entry.members || []).filter((_, i) => isFound[i]);
    });
    const isFiltered = choice !== "" || words.length > 0;
    const isNarrowed = isFiltered || chosenProcess() >= 0;
    const count = findingsIn(this.matching).length;
    const total = wholeNumber(findingsIn(this.all).length);
    this.title.textContent = `${this.name}: ${isNarrowed ? `${wholeNumber(count)} of ` : ""}${total}`;
    this.box.open = this.isCurrent || (isFiltered && count > 0);
    this.rows.replaceChildren();
    this.showMore();
    return count;
  }
}

function makeLists() {
  const { known, fixed } = report.baseline || { known: [], fixed: [] };
  const hasGrown = (/** @type {Entry} */ { findings }) => findings[0].change === "grown";
  return [
    new FindingList(report.baseline ? "New" : "Found", entries.filter((entry) => !hasGrown(entry)), true),
    new FindingList("Grown", entries.filter(hasGrown), true),
    new FindingList("Known", entriesOf(known, view.known), false),
    new FindingList(view.name_for_fixed.replace(/^./, (first) => first.toUpperCase()),
      entriesOf(fixed, fixed.map(({ summary }) => ({ summary, rows: [], shares: [] }))), false),
    new FindingList("Suppressed", entriesOf(report.suppressed_findings || [], view.suppressed), false),
  ].filter(({ all }) => all.length > 0);
}

/** @returns {() => void} Filters them afresh. */
function showLists() {
  const filter = /** @type {HTMLInputElement} */ (byId("filter"));
  const chooser = /** @type {HTMLSelectElement} */ (byId("kind"));
  const lists = makeLists();
  const findings = findingsIn(lists.flatMap(({ all }) => all));
  const choices = new Set([...findings.map(({ severity }) => severity), ...findings.map(({ kind }) => kind)]);
  chooser.append(new Option("all", ""), ...[...choices].map((choice) => new Option(choice)));
  byId("lists").append(...lists.map(({ box }) => box));
  if (lists.length > 0) {
    lists[0].rows.id = "list";
    lists[0].more.id = "more";
    // With nothing accepted there is one list, which needs no title.
    lists[0].title.hidden = lists.length === 1 && lists[0].name === "Found";
  }

  const apply = () => {
    const count = lists.reduce((sum, list) => sum + list.filter(chooser.value, wordsIn(filter)), 0);
    byId("shown").textContent =
      findings.length === 0 ? "none" : `${wholeNumber(count)} of ${wholeNumber(findings.length)}`;
  };
  filter.oninput = chooser.onchange = apply;
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    filter.focus();
  });
  apply();
  byId("rules").append(...view.rules.map((rule) => element("p", "hint", rule)));
  return apply;
}
