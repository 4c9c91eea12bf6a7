/* global report, view, element, byId, counted, amount, listed, siteOf, facts, worstEntries, entries,
   titleOf, wholeNumber, hasSeveralProcesses, processName */
/* exported showVerdict */

const otherVerdicts = new Map([
  ["clean", "No leak, misuse or unbounded growth"],
  ["incomplete", "Nothing was found, but the audit has gaps"],
  ["unaudited", "Nothing was checked"],
]);

function headlineWithoutFindings() {
  const accepted = report.suppressed > 0 || (report.baseline && report.baseline.known.length > 0);
  if (accepted && report.verdict === "clean") return "There is nothing new: what was found has been accepted";
  if (accepted && report.verdict === "incomplete") return "There is nothing new, but the audit has gaps";
  return otherVerdicts.get(report.verdict) || "";
}

/** @param {Entry[]} worst */
function headline(worst) {
  const group = worst.flatMap(({ findings }) => findings);
  if (worst.length === 1) return worst[0].summary;
  if (group[0].kind !== "leak") return `${worst[0].summary}, and ${worst.length - 1} more like it`;
  /** @type {Map<string, ObjectTotal>} */
  const totals = new Map();
  for (const { object, count, bytes = 0 } of group) {
    const sum = totals.get(object) || { object, count: 0, bytes: 0 };
    totals.set(object, { object, count: sum.count + count, bytes: (sum.bytes || 0) + bytes });
  }
  const modules = new Set(group.map(({ stack }) => (siteOf(stack) || { module: "" }).module));
  const where = modules.size === 1 && !modules.has("") ? ` in ${[...modules][0]}` : "";
  return `${listed([...totals.values()].map(amount))} never released, ` +
    `from ${counted(group.length, "call site")}${where}`;
}

/** @param {Entry} entry @returns {Row[]} Its rows without the callers, which the list has. */
function leadingRows({ rows }) {
  let label = "";
  return rows.filter((row) => !["callers", "process"].includes(label = row[0] || label));
}

/** @param {Finding} finding @returns {Row[]} The text has the commands at its top instead. */
function ownersRows({ processes }) {
  const names = hasSeveralProcesses ? processes.slice(0, 3).map(processName) : [];
  if (processes.length > 3) names.push(counted(processes.length - 3, "other"));
  return names.length > 0 ? [["process", listed(names)]] : [];
}

/** Against the baseline. */
function changesLine() {
  if (!report.baseline) return "";
  const count = (/** @type {string} */ change) =>
    `${wholeNumber(report.findings.filter((finding) => finding.change === change).length)} ${change}`;
  const fixed = `${wholeNumber(report.baseline.fixed.length)} ${view.name_for_fixed}`;
  const line = element("p", "", `Since the baseline: ${listed([count("new"), count("grown"), fixed])}.`);
  line.id = "changes";
  return line;
}

/** A failed call may be why the program ended. With no finding above a note, each note is of interest. */
function leadingNotes() {
  const hasWorse = worstEntries().length > 0;
  const notes = entries.filter(({ findings: [{ kind, severity }] }) =>
    severity === "note" && (!hasWorse || kind === "failed-call"));
  const shown = notes.slice(0, 3).flatMap((entry) => [element("p", "note", ...titleOf(entry, "")),
    entry.in_full && !hasWorse ? facts(leadingRows(entry)) : ""]);
  if (notes.length > 3) shown.push(element("p", "hint", `and ${counted(notes.length - 3, "more note")}`));
  return shown;
}

/** How each process ended. Those of one program that ended alike are said once. */
function endingsLine() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { name, ending } of view.processes) {
    const text = `${name || "a process"} ${ending}`;
    counts.set(text, (counts.get(text) || 0) + 1);
  }
  const parts = [...counts].map(([text, count]) =>
    (count > 1 ? `${text} (${counted(count, "process")})` : text));
  if (parts.length > 4) parts.splice(3, Infinity, "the others are under Processes");
  if (view.status !== undefined) parts.push(`clleak returned status ${view.status}`);
  const line = element("p", "hint", parts.join(" · "));
  line.id = "endings";
  return line;
}

function showVerdict() {
  const group = worstEntries();
  const worst = group.length > 0 ? group[0].findings[0] : undefined;
  const header = byId("verdict");
  const tag = worst ? `${worst.change || ""} ${worst.severity}: ${worst.kind}`.trim() : report.verdict;
  const summary = worst ? view.summary : view.summary.slice(report.verdict.length).replace(/^;/, "");
  header.className = worst ? worst.severity : report.verdict;
  header.append(
    element("p", "", element("span", "tag", tag.toUpperCase()), " ", element("span", "hint", summary)),
    element("h1", "", worst ? headline(group) : headlineWithoutFindings()), changesLine());
  if (worst) {
    const first = group.length > 1 && worst.kind === "leak" ? `The first: ${group[0].summary}` : "";
    header.append(element("p", "", new Map(Object.entries(view.introductions)).get(worst.kind) || ""),
      first && element("p", "", first), facts([...leadingRows(group[0]), ...ownersRows(worst)]));
  }
  header.append(...leadingNotes());
  for (const gap of report.gaps) {
    header.append(element("p", "warning", element("span", "tag", "GAP"), " ", gap));
  }
  header.append(facts(view.next_steps), endingsLine(),
    ...view.hints.map((hint) => element("p", "hint", `Hint: ${hint}`)));
  const [index = 0] = entries.length > 0 ? entries[0].findings[0].processes : [];
  document.title = `clleak: ${tag}: ${view.processes.length > 0 ? view.processes[index].name : ""}`;
}
