/* global report, view, element, byId, counted, amount, listed, siteOf, frameText, facts, worstEntries,
   entries, programsOf, byteSize */
/* exported showVerdict */

/** For readers who have not met the kind before. */
const plainWords = new Map([
  ["leak", "The program created these and never released them, so the driver must keep them."],
  ["backlog", "The program hands out work faster than the device finishes it, and does not wait. " +
    "Each waiting command takes memory, though nothing leaks."],
  ["growth", "The program keeps more and more of these as it runs."],
]);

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

/** @param {Entry[]} group */
function causeFacts(group) {
  const [{ summary, advice, details = [], findings: [worst, ...others] }] = group;
  const site = siteOf(worst.stack);
  const suspect = worst.related.find(({ role, call }) => role === "suspect" &&
    !worst.calls.includes(call));
  const suspectSite = suspect && siteOf(suspect.stack);
  /** @param {Frame|undefined} frame */
  const withSource = (frame) => (!frame ? [] :
    [frameText(frame), frame.source ? element("pre", "", frame.source) : ""]);
  const call = worst.related.length > 0 ? worst.related[0].call : "";
  // Only an entry whose other findings are consequences has details of its own.
  const moreSites = details.length > 0 ? 0 : others.length;
  const [cause] = worst.related.filter(({ step }) => step && worst.reason !== "fork")
    .sort((a, b) => (b.step || 0) - (a.step || 0));
  const live = worst.related.filter(({ role, bytes }) => role === "live" && bytes).slice(0, 3).map((path) => {
    const creator = siteOf(path.stack);
    return element("div", "", `${amount({ object: "object", ...path })} from `,
      creator ? frameText(creator) : "other lines");
  });
  /** @param {string} label */
  const detail = (label) => (details.find((row) => row.label === label) || { text: "" }).text;
  return facts([
    ["First", group.length > 1 ? summary : ""],
    ["Program", report.processes.length > 1 ? listed(programsOf(worst.processes)) : ""],
    ["Where", ...withSource(site), moreSites > 0 ? ` and ${moreSites} more, listed below` : ""],
    ["Call", site && site.source ? "" :
      call + (worst.kernels.length > 0 ? `, kernel ${listed(worst.kernels.slice(0, 4))}` : "")],
    ["Suspect", ...withSource(suspectSite)],
    ["Cause", ...(cause ? withSource(siteOf(cause.stack)) : [detail("cause")])],
    ["Live", ...live],
    ["Left", detail("left")],
    ["Fix", element("strong", "", advice)],
  ]);
}

function totalsLine() {
  const parts = ["error", "warning", "note"].flatMap((severity) => {
    const count = report.findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  });
  if (report.suppressed > 0) parts.push(`${report.suppressed} suppressed`);
  if (report.baseline) parts.push(`${report.baseline.known.length} known from the baseline`);
  /** @param {"objects"|"commands"} figure */
  const sum = (figure) => report.processes.reduce((total, process) => total + process[figure], 0);
  parts.push(`saw ${counted(sum("objects"), "object")} and ${counted(sum("commands"), "command")} ` +
    `in ${counted(report.processes.length, "process")}`);
  const peaks = report.processes.flatMap(({ peak }) => (peak ? [peak.bytes] : []));
  const launches = report.processes.reduce((total, process) => total + (process.launches || 0), 0);
  if (peaks.length > 0) {
    parts.push(`${peaks.length > 1 ? "highest " : ""}peak ${byteSize(Math.max(...peaks))}`,
      `${counted(launches, "kernel")} launched`);
  }
  return parts.join(" · ");
}

/** How each process ended. Those of one program that ended alike are said once. */
function endingsLine() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  view.endings.forEach((ending, index) => {
    const text = `${programsOf([index])[0] || "a process"} ${ending}`;
    counts.set(text, (counts.get(text) || 0) + 1);
  });
  const parts = [...counts].map(([text, count]) =>
    (count > 1 ? `${text} (${counted(count, "process")})` : text));
  const line = element("p", "hint", [...parts, `clleak's own status: ${view.status}`].join(" · "));
  line.id = "endings";
  return line;
}

/** @returns {string} The program that has the first finding, or with no finding the first program. */
function showProgram() {
  const all = report.processes.map((_, index) => index);
  const [index] = [...(entries.length > 0 ? entries[0].findings[0].processes : []), ...all];
  if (index === undefined) return "";
  const others = programsOf(all).length - 1;
  byId("command").textContent = byId("command").title = report.processes[index].command.join(" ") +
    (others > 0 ? `, and ${counted(others, "other program")}` : "");
  return programsOf([index]).join("");
}

function showVerdict() {
  const group = worstEntries();
  const worst = group.length > 0 ? group[0].findings[0] : undefined;
  const header = byId("verdict");
  const tag = worst ? `${worst.severity}: ${worst.kind}` : report.verdict;
  header.className = worst ? worst.severity : report.verdict;
  header.append(
    element("p", "", element("span", "tag", tag.toUpperCase()), " ",
      element("span", "hint", totalsLine())),
    element("h1", "", worst ? headline(group) : headlineWithoutFindings()));
  if (worst) header.append(element("p", "", plainWords.get(worst.kind) || ""), causeFacts(group));
  for (const gap of report.gaps) {
    header.append(element("p", "warning", element("span", "tag", "GAP"), " ", gap));
  }
  header.append(endingsLine(), ...view.hints.map((hint) => element("p", "hint", `Hint: ${hint}`)));
  document.title = `clleak: ${tag}: ${showProgram()}`;
}
