/* global report, entries, byteSize, counted, siteOf, locationOf, partsOf, chosenProcess, chartedProcess,
   hasSeveralProcesses, processName */
/* exported flameMeasures */

/** @typedef {{stack: Frame[], leaf: string, weight: number, kernels: string[]}} Weighted */
/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {(weight: number) => string} format
 * @property {Weighted[]} paths
 */

/**
 * @param {string} name
 * @param {(ObjectsFrom & {kernels?: string[]})[]} paths
 * @param {string} unit It is empty for bytes.
 * @returns {Measure}
 */
function measure(name, paths, unit) {
  return {
    name,
    format: (weight) => (unit ? counted(weight, unit) : byteSize(weight)),
    paths: paths.map(({ stack, object, count, bytes, kernels = [] }) =>
      ({ stack, kernels, leaf: object, weight: unit ? count : bytes || 0 }))
      .filter(({ weight }) => weight > 0),
  };
}

/** @param {Evidence[]} parts @param {string} role */
function pathsOf(parts, role) {
  return parts.flatMap(({ related, object }) => related.filter((path) => path.role === role)
    .map((path) => ({ ...path, object: path.object || (role === "path" ? object : path.call) })));
}

/** @param {Finding} finding */
const chosenParts = (finding) =>
  partsOf(finding).filter(({ processes }) => chosenProcess() < 0 || processes.includes(chosenProcess()));

/** @param {number} index */
const inProcess = (index) => (hasSeveralProcesses && index >= 0 ? `, in ${processName(index)}` : "");

/**
 * Each finding, in each process, had its peak at a moment of its own. So no two of them are added up.
 * @param {string} kind
 * @param {string} name
 * @param {(parts: Evidence[]) => Parameters<typeof measure>[1]} pathsIn
 * @param {string} unit
 */
function measureForEach(kind, name, pathsIn, unit) {
  const findings = entries.flatMap((entry) => entry.findings).filter((finding) => finding.kind === kind);
  return findings.flatMap((finding) => {
    const parts = chosenParts(finding);
    if (parts.length === 0) return [];
    const [process = -1] = parts[0].processes;
    const site = siteOf(finding.stack);
    const where = findings.length > 1 && site ? `, at ${locationOf(site).replace(/.*\//, "")}` : "";
    const own = parts.filter(({ processes }) => processes[0] === parts[0].processes[0]);
    return [measure(name + where + inProcess(process), pathsIn(own), unit)];
  });
}

/** The measures that have anything to show, for the chosen process or for all. */
function flameMeasures() {
  const atEnd = ["leak", "live-at-death"];
  const states = report.processes.flatMap(({ state }, index) =>
    (state && (chosenProcess() < 0 || index === chosenProcess()) ? [state] : []));
  const live = [
    ...pathsOf(report.findings.filter(({ kind }) => atEnd.includes(kind)).flatMap(chosenParts), "path"),
    ...states.flatMap(({ paths = [] }) => paths),
  ];
  const { peak = { paths: [] } } = report.processes[chartedProcess()] || {};
  return [
    ...measureForEach("out-of-memory", "live bytes when memory ran out",
      ([leading]) => pathsOf([leading], "live"), ""),
    measure("objects gained since the earlier snapshot",
      states.flatMap(({ changes = [] }) => changes), "object"),
    measure("live objects at the end", live, "object"),
    measure("live bytes at the end", live, ""),
    ...measureForEach("growth", "growing objects at their peak", (parts) => pathsOf(parts, "path"), "object"),
    ...measureForEach("heap-growth", "bytes that the heap gained", (parts) => pathsOf(parts, "path")
      .map((path) => ({ ...path, object: path.call })), ""),
    ...measureForEach("backlog", "a backlog's commands at the peak", (parts) => pathsOf(parts, "enqueued"),
      "command"),
    measure(`live bytes at the peak${inProcess(chartedProcess())}`, peak.paths, ""),
  ].filter(({ paths }) => paths.length > 0);
}
