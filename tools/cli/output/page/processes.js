/* global report, view, element, byId, byteSize, counted, listed, worstFindings */
/* exported showProcesses, processName, processWords, chosenProcess, chartedProcess, hasSeveralProcesses */

const hasSeveralProcesses = report.processes.length > 1;
const processChooser = /** @type {HTMLSelectElement} */ (byId("process"));
const hasSeveralHosts = new Set(report.processes.map(({ host }) => host).filter(Boolean)).size > 1;

/** @param {number} index */
function processName(index) {
  const { pid, rank, host } = report.processes[index];
  const where = hasSeveralHosts && host ? ` on ${host}` : "";
  return `${view.processes[index].name || "a process"} (${rank ? `rank ${rank}, ` : ""}pid ${pid}${where})`;
}

/** @param {number} index @returns {string} What a search can find it by. */
function processWords(index) {
  const { command, pid, rank, host = "" } = report.processes[index];
  return [...command, `pid ${pid}`, rank ? `rank ${rank}` : "", host, view.processes[index].ending].join(" ");
}

/** The index of the process that the page is narrowed to, or -1 for all. */
function chosenProcess() {
  return hasSeveralProcesses ? processChooser.selectedIndex - 1 : -1;
}

/** @param {number} index */
const peakOfProcess = (index) => (report.processes[index].peak || { bytes: 0 }).bytes;

/** Charts and peaks are of one process: the chosen one, or that of the worst finding, or the largest. */
function chartedProcess() {
  if (chosenProcess() >= 0) return chosenProcess();
  const hasHistory = (/** @type {number} */ index) => Boolean(report.processes[index].history);
  const [worst] = worstFindings();
  const leading = worst ? (worst.parts || []).flatMap(({ processes = [] }) => processes) : [];
  const largest = [...report.processes.keys()].sort((a, b) => peakOfProcess(b) - peakOfProcess(a));
  const candidates = [...leading, ...(worst ? worst.processes : []), ...largest];
  return [...candidates.filter(hasHistory), ...candidates, -1][0];
}

function showCommand() {
  const index = hasSeveralProcesses ? chosenProcess() : report.processes.length - 1;
  const programs = new Set(report.processes.map(({ command }) => (command[0] || "").replace(/.*\//, "")));
  const all = `${counted(report.processes.length, "process")}: ${listed([...programs].filter(Boolean))}`;
  byId("command").textContent = byId("command").title =
    index >= 0 ? report.processes[index].command.join(" ") : all;
}

/** @param {() => void} onChoice */
function showProcesses(onChoice) {
  byId("processes").hidden = processChooser.hidden = !hasSeveralProcesses;
  showCommand();
  if (!hasSeveralProcesses) return;
  const findings = report.processes.map(() => 0);
  for (const { processes } of report.findings) processes.forEach((index) => findings[index]++);

  const buttons = report.processes.map(({ command }) =>
    element("button", "", command.join(" ") || "unknown"));
  const choose = (/** @type {number} */ index) => {
    processChooser.selectedIndex = index + 1;
    buttons.forEach((button, own) => button.setAttribute("aria-pressed", String(own === index)));
    showCommand();
    onChoice();
  };
  processChooser.add(new Option(`All ${counted(report.processes.length, "process")}`, ""));
  processChooser.onchange = () => choose(chosenProcess());
  report.processes.forEach(({ pid, rank = "", host = "", peak }, index) => {
    processChooser.add(new Option(processName(index), String(index)));
    buttons[index].setAttribute("aria-pressed", "false");
    buttons[index].onclick = () => choose(chosenProcess() === index ? -1 : index);
    const cells = { pid, rank, host, ending: view.processes[index].ending,
      peak: peak ? byteSize(peak.bytes) : "", findings: findings[index] };
    byId("process-rows").append(element("tr", "", element("td", "", buttons[index]),
      ...Object.entries(cells).map(([name, value]) => {
        const cell = element("td", "", String(value));
        cell.dataset.name = name;
        return cell;
      })));
  });
}
