/* global report, view, byId, facts, worstFindings, showVerdict, showProcesses, chartedProcess, processName,
   hasSeveralProcesses, TimeAxis, Timelines, MemoryChart, showLists, showFlame, Dygraph */

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const rootClasses = document.documentElement.classList;
rootClasses.toggle("dark", prefersDark.matches);

/** @type {{axis: TimeAxis, timelines: Timelines}|undefined} */
let drawn;

function showCharts() {
  if (drawn) drawn.axis.destroy();
  drawn = undefined;
  for (const id of ["charts", "moment", "bands", "band-detail", "band-marks", "band-lines", "other-lines",
    "band-stack", "process-facts"]) byId(id).replaceChildren();
  const index = chartedProcess();
  const process = report.processes[index];
  const history = process && process.history && process.history.microseconds.length > 0 && process.history;
  const hasLibrary = typeof Dygraph !== "undefined";
  const hasMemory = Boolean(history && history.live_bytes && process.peak && process.peak.bytes > 0);
  byId("timelines").hidden = !history;
  byId("no-library").hidden = hasLibrary;
  byId("memory").hidden = !process || (!hasMemory && view.processes[index].rows.length === 0);
  byId("memory-chart").hidden = !hasMemory || !hasLibrary;
  if (!process) return;
  byId("process-facts").append(facts(view.processes[index].rows));
  for (const label of document.querySelectorAll(".whose")) {
    label.textContent = hasSeveralProcesses ? processName(index) : "";
  }
  if (!history || !hasLibrary) return;
  const axis = new TimeAxis(history);
  const hasCause = worstFindings().some(({ processes }) => processes.includes(index));
  drawn = { axis, timelines: new Timelines(axis, history, hasCause) };
  if (hasMemory) new MemoryChart(axis, process);
  axis.select(-1);
}

showVerdict();
if (worstFindings().some(({ kind }) => kind === "out-of-memory")) byId("timelines").before(byId("memory"));
const filterLists = showLists();
showProcesses(() => {
  showCharts();
  filterLists();
  showFlame();
});
showCharts();
showFlame();
for (const id of ["whole-run", "whole-run-of-memory"]) {
  byId(id).onclick = () => drawn && drawn.axis.zoom(0, Infinity);
}
// The keys leave a cursor behind, which would go stale.
byId("charts").onblur = byId("bands").onblur = () => drawn && drawn.axis.select(-1);

/** @param {boolean} dark */
function setTheme(dark) {
  rootClasses.toggle("dark", dark);
  if (!drawn) return;
  drawn.timelines.recolor();
  drawn.axis.zoom(drawn.axis.window[0], drawn.axis.window[1]);
}
prefersDark.onchange = () => setTheme(prefersDark.matches);
byId("theme").onclick = () => setTheme(!rootClasses.contains("dark"));
