/* global report, element, byId, wholeNumber, byteSize, locationOf, worstFindings, processName, Dygraph */
/* exported showTimelines, palette, clock */

/** @typedef {{name: string, values: number[], first?: number}} Series */
/** @typedef {{title: string, series: Series[], format: (value: number) => string}} ChartPlan */

const palette = ["#2f7de1", "#e0701a", "#1fa37a", "#b05ad6", "#8a93a0", "#c9a400", "#d6508c"];

/** @param {Series} series */
const peakOf = ({ values }) => Math.max(0, ...values);

/** @param {number} seconds @param {number} step The least difference that it should show. */
function clock(seconds, step) {
  const [unit, name] = step >= 600 ? [3600, "h"] : step >= 60 ? [60, "min"] : [1, "s"];
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(step / Number(unit))), 0), 6);
  return `${Number((seconds / Number(unit)).toFixed(digits))} ${name}`;
}

/**
 * Whether nearly all commands at the peak are known to have been unfinished. 
 * @param {ProcessHistory} history
 */
function isProven({ depth, proven_depth: proven }) {
  return Math.max(0, ...proven) >= Math.max(0, ...depth) * 15 / 16;
}

/** @param {ProcessHistory} history @returns {ChartPlan[]} */
function planCharts(history) {
  const proven = isProven(history);
  const held = proven ? "released, but in use" : "released, not waited for";
  const known = proven ? [] : [{ name: "known to be unfinished", values: history.proven_depth }];
  const queues = history.queues.length < 2 ? [] : history.queues.map((queue, i) => ({
    name: queue.created.length > 0 ? locationOf(queue.created[0]).replace(/.*\//, "") : `queue ${i + 1}`,
    values: queue.depth,
    first: queue.first,
  }));
  // What the worst finding is about comes first, and so gets its colour.
  const [worst] = worstFindings();
  const leading = ["all queues", worst && (worst.kind === "backlog" ? held : worst.object)];
  const rank = (/** @type {Series} */ series) => (leading.includes(series.name) ? 1e30 : peakOf(series));
  const sized = history.objects.map(({ object, bytes }) => ({ name: object, values: bytes || [] }));
  return [
    { title: "Live objects", format: wholeNumber,
      series: history.objects.map(({ object, count }) => ({ name: object, values: count })) },
    { title: "Bytes in objects", format: byteSize,
      series: [...sized, { name: held, values: history.held_bytes }] },
    { title: proven ? "Unfinished commands" : "Commands not waited for", format: wholeNumber,
      series: [{ name: "all queues", values: history.depth }, ...known, ...queues] },
    { title: "Process memory", format: byteSize,
      series: [{ name: "resident", values: history.memory }] },
  ].map((plan) => ({ ...plan,
    series: plan.series.filter(peakOf).sort((a, b) => rank(b) - rank(a)).slice(0, palette.length) }));
}

/** The index of the chart that shows the worst finding, or -1. */
function chartOfCause() {
  const [worst] = worstFindings();
  if (!worst) return -1;
  if (worst.measure === "bytes" || worst.kind === "out-of-memory") return 1;
  if (worst.kind === "backlog") return 2;
  if (worst.kind === "stalled" || worst.kind === "unfinished-at-exit") return 2;
  return ["leak", "growth", "live-at-death"].includes(worst.kind) ? 0 : -1;
}

/** Four charts that share one time axis, one cursor and one zoom. */
class Timelines {
  /** @param {ProcessHistory} history @param {boolean} hasCause */
  constructor(history, hasCause) {
    this.times = history.microseconds.map((time) => time / 1e6);
    this.start = this.times[0];
    this.end = Math.max(...this.times, this.start + 1e-3);
    this.window = [this.start, this.end];
    this.row = -1;
    this.isZooming = false;
    this.moment = element("p", "hint");
    this.moment.id = "moment";
    this.moment.setAttribute("role", "status");
    this.charts = planCharts(history).map((plan, index) =>
      this.addChart(plan, index === 3, hasCause && index === chartOfCause()));
    byId("charts").append(this.moment);
    this.select(-1);
  }

  /** @param {ChartPlan} plan @param {boolean} isLast @param {boolean} isCause */
  addChart(plan, isLast, isCause) {
    const legend = element("div", "legend");
    const plot = element("div", "plot");
    plot.style.height = isLast ? "104px" : "88px";
    byId("charts").append(element("div", isCause ? `chart cause ${worstFindings()[0].severity}` : "chart",
      element("div", "", element("h3", "", plan.title), legend), plot));

    const series = plan.series.length > 0 ? plan.series : [{ name: "", values: [] }];
    const rows = this.times.map((time, row) =>
      [time, ...series.map(({ values, first = 0 }) => (row < first ? null : values[row - first] || 0))]);
    const top = Math.max(plan.format === byteSize ? 4 : 2, ...series.map(peakOf));
    // The runtime's own memory would flatten a rise. A tenth of the whole keeps noise from looking like one.
    const bottom = isLast ? Math.min(top * 0.9, ...series[0].values) : 0;
    const tone = getComputedStyle(plot).getPropertyValue("--tone").trim();
    const colors = isCause ? [tone, ...palette] : palette;
    const valueRange = [bottom, top + (top - bottom) * 0.15];
    const graph = new Dygraph(plot, rows, {
      // The library would put labels into the page as markup, so it gets none of the program's.
      labels: ["time", ...series.map((_, i) => `series ${i}`)],
      legend: "never",
      colors,
      strokeWidth: 2,
      fillGraph: true,
      fillAlpha: 0.1,
      // A count jumps at one call. A slope would show values that it never had.
      stepPlot: !isLast,
      dateWindow: [...this.window],
      valueRange: [...valueRange],
      gridLineColor: "rgba(128, 128, 128, 0.35)",
      axisLineColor: "gray",
      axes: {
        x: { drawAxis: isLast, pixelsPerLabel: 90, axisLabelWidth: 80,
          axisLabelFormatter: (/** @type {number} */ time) => clock(time, this.span() / 50) },
        y: { axisLabelWidth: 66,
          ticker: () => [bottom, top].map((v) => ({ v, label: plan.format(v) })) },
      },
      highlightCallback: (/** @type {unknown[]} */ ...given) => this.select(Number(given[3])),
      unhighlightCallback: () => this.select(-1),
      zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => this.zoom(from, to),
      drawCallback: (/** @type {Dygraph} */ drawn, /** @type {boolean} */ isFirst) =>
        isFirst || this.follow(drawn, valueRange),
    });
    return { plan, legend, colors, graph, valueRange };
  }

  /**
   * The library pans the one chart that is dragged, up and down too, and tells of it only by drawing.
   * @param {Dygraph} graph
   * @param {number[]} valueRange
   */
  follow(graph, valueRange) {
    const [from, to] = graph.xAxisRange();
    const hasMoved = from !== this.window[0] || to !== this.window[1] ||
      graph.yAxisRange()[0] !== valueRange[0];
    if (hasMoved && !this.isZooming) this.zoom(from, to);
  }

  span() {
    return this.window[1] - this.window[0];
  }

  /** @param {number} row With -1, the legends give the peaks. */
  select(row) {
    this.row = row;
    for (const { plan, legend, colors, graph } of this.charts) {
      graph.setSelection(row < 0 ? false : row);
      legend.replaceChildren(...plan.series.map((series, i) => {
        const swatch = element("i", "");
        swatch.style.background = colors[i];
        const value = row < 0 ? peakOf(series) : series.values[row - (series.first || 0)] || 0;
        return element("div", "", swatch, `${series.name}: ${row < 0 ? "up to " : ""}`,
          element("strong", "", plan.format(value)));
      }));
      if (plan.series.length === 0) legend.textContent = "none";
    }
    const [from, to] = this.window.map((time) => clock(time, this.span() / 100));
    this.moment.textContent = (row < 0 ? "" : `At ${clock(this.times[row], this.span() / 1e4)}. `) +
      `Showing ${from} to ${to} since the first OpenCL call.`;
  }

  /** @param {number} from @param {number} to */
  zoom(from, to) {
    const span = Math.min(Math.max(to - from, 1e-5), this.end - this.start);
    const start = Math.max(Math.min(from, this.end - span), this.start);
    this.window = [start, start + span];
    this.isZooming = true;
    for (const { graph, valueRange } of this.charts) {
      graph.updateOptions({ dateWindow: [...this.window], valueRange: [...valueRange] });
    }
    this.isZooming = false;
    this.select(this.row);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const last = this.times.length - 1;
    const stride = event.shiftKey ? 10 : 1;
    const row = new Map([["ArrowLeft", (this.row < 0 ? last + 1 : this.row) - stride],
      ["ArrowRight", this.row + stride], ["Home", 0], ["End", last]]).get(event.key);
    const scale = new Map([["+", 0.5], ["=", 0.5], ["-", 2], ["0", 1e9]]).get(event.key);
    if ((row === undefined && scale === undefined) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (row !== undefined) this.row = Math.min(Math.max(row, 0), last);
    const [from, to] = this.window;
    const middle = this.row < 0 ? (from + to) / 2 : this.times[this.row];
    const half = this.span() * (scale || 1) / 2;
    if (scale !== undefined || middle < from || middle > to) this.zoom(middle - half, middle + half);
    this.select(this.row);
  }
}

/** @returns {() => void} Draws them afresh, as after a change of colours. */
function showTimelines() {
  const chooser = /** @type {HTMLSelectElement} */ (byId("process"));
  report.processes.forEach(({ history }, index) => {
    if (!history || history.microseconds.length === 0) return;
    chooser.add(new Option(processName(index), String(index)));
  });
  const culprits = worstFindings().flatMap((finding) => finding.processes);
  chooser.selectedIndex = Math.max([...chooser.options].findIndex(
    (option) => Number(option.value) === culprits[0]), 0);
  chooser.hidden = chooser.length < 2;
  byId("timelines").hidden = chooser.length === 0;
  if (typeof Dygraph === "undefined") {
    byId("timelines").replaceChildren(element("p", "",
      "This page has no timelines, because clleak was built without dygraphs. "
      + "The JSON report has their figures."));
    return () => {};
  }

  /** @type {Timelines|undefined} */
  let timelines;
  const draw = () => {
    if (timelines) timelines.charts.forEach(({ graph }) => graph.destroy());
    byId("charts").replaceChildren();
    const index = Number(chooser.value);
    const history = chooser.length > 0 && report.processes[index].history;
    timelines = history ? new Timelines(history, culprits.includes(index)) : undefined;
  };
  chooser.onchange = draw;
  byId("charts").onkeydown = (event) => timelines && timelines.onKey(event);
  byId("whole-run").onclick = () => timelines && timelines.zoom(0, Infinity);
  draw();
  return draw;
}
