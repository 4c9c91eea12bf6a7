/* global report, element, byId, counted, amount, listed, siteOf, frameText, facts, worstGroup */
/* exported showVerdict */

/** For readers who have not met the kind before. */
const plainWords = new Map([
  ["leak", "The program created these and never released them, so the driver must keep them."],
  ["backlog", "The program hands out work faster than the device finishes it, and does not wait. " +
    "Each waiting command takes memory, though nothing leaks."],
  ["growth", "The program keeps more and more of these for as long as it runs."],
]);

const otherVerdicts = new Map([
  ["clean", "No leak, misuse or unbounded growth"],
  ["incomplete", "Nothing was found, but the audit has gaps"],
  ["unaudited", "Nothing was checked"],
]);

/** @param {Finding[]} group */
function headline(group) {
  if (group.length === 1) return group[0].summary;
  if (group[0].kind !== "leak") return `${group[0].summary}, and ${group.length - 1} more like it`;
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

/** @param {Finding[]} group */
function causeFacts(group) {
  const [worst] = group;
  const site = siteOf(worst.stack);
  const suspect = worst.related.find(({ role, call }) => role === "suspect" &&
    !worst.calls.includes(call));
  const suspectSite = suspect && siteOf(suspect.stack);
  /** @param {Frame|undefined} frame */
  const withSource = (frame) => (!frame ? [] :
    [frameText(frame), frame.source ? element("pre", "", frame.source) : ""]);
  const call = worst.related.length > 0 ? worst.related[0].call : "";
  return facts([
    ["Largest", group.length > 1 ? worst.summary : ""],
    ["Where", ...withSource(site)],
    ["Call", site && site.source ? "" :
      call + (worst.kernels.length > 0 ? `, kernel ${listed(worst.kernels.slice(0, 4))}` : "")],
    ["Suspect", ...withSource(suspectSite)],
    ["Fix", element("strong", "", worst.advice)],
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
  return parts.join(" · ");
}

function showVerdict() {
  const group = worstGroup();
  const header = byId("verdict");
  const tag = group.length > 0 ? `${group[0].severity}: ${group[0].kind}` : report.verdict;
  const title = group.length > 0 ? headline(group) : otherVerdicts.get(report.verdict) || "";
  header.className = group.length > 0 ? group[0].severity : report.verdict;
  header.append(
    element("p", "", element("span", "tag", tag.toUpperCase()), " ",
      element("span", "hint", totalsLine())),
    element("h1", "", title));
  if (group.length > 0) {
    header.append(element("p", "", plainWords.get(group[0].kind) || ""), causeFacts(group));
  }
  for (const gap of report.gaps) {
    header.append(element("p", "warning", element("span", "tag", "GAP"), " ", gap));
  }
  const command = report.processes.length > 0 ? report.processes[0].command : [];
  byId("command").textContent = byId("command").title = command.join(" ");
  document.title = `clleak: ${tag}: ${(command[0] || "").replace(/.*\//, "")}`;
}
