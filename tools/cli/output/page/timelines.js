/* global element, byId, wholeNumber, byteSize, locationOf, worstFindings, most, swatch, colorOf, clock */
/* exported Timelines */

/** @typedef {{name: string, values: number[], first?: number, highest?: number}} Series */
/**
 * @typedef {object} ChartPlan
 * @property {string} title
 * @property {Series[]} series
 * @property {(value: number) => string} format
 * @property {string} [note]
 * @property {boolean} [isStacked] The series lie on each other, the first on top.
 */

/** @param {Series} series */
const peakOf = ({ values, highest = 0 }) => Math.max(most(values), highest);

/**
 * Some figures are the most since the sample before, so each belongs to the time before its own.
 * @param {string} name
 * @param {number[]} peaks
 * @param {number} first
 * @returns {Series}
 */
function seriesOfPeaks(name, peaks, first = 0) {
  const values = [...peaks, ...peaks.slice(-1)];
  if (first > 0) return { name, values, first: first - 1 };
  return { name, values: values.slice(1), highest: peaks[0] };
}

/**
 * Whether nearly all commands at the peak are known to have been unfinished.
 * @param {ProcessHistory} history
 */
function isProven({ depth, proven_depth: proven }) {
  return most(proven) >= most(depth) * 15 / 16;
}

/** @param {ProcessHistory} history @returns {ChartPlan[]} */
function planCharts(history) {
  const proven = isProven(history);
  const held = proven ? "released, but in use" : "released, not waited for";
  const known = proven ? [] : [seriesOfPeaks("known to be unfinished", history.proven_depth)];
  const queues = history.queues.length < 2 ? [] : history.queues.map(({ created, depth, first }, i) =>
    seriesOfPeaks(created.length > 0 ? locationOf(created[0]).replace(/.*\//, "") : `queue ${i + 1}`,
      depth, first));
  const released = !history.released_bytes ? seriesOfPeaks(held, history.held_bytes) :
    { name: held, values: history.released_bytes, highest: most(history.held_bytes) };
  // What the worst finding is about comes first, and so gets its colour.
  const [worst] = worstFindings();
  const leading = ["all queues", worst && (worst.kind === "backlog" ? held : worst.object)];
  const rank = (/** @type {Series} */ series) => (leading.includes(series.name) ? 1e30 : peakOf(series));
  const sized = history.objects.map(({ object, bytes }) => ({ name: object, values: bytes || [] }));
  const plans = [
    { title: "Live objects", format: wholeNumber,
      series: history.objects.map(({ object, count }) => ({ name: object, values: count })) },
    { title: "Bytes in objects", format: byteSize,
      series: [...sized, released] },
    { title: proven ? "Unfinished commands" : "Commands not waited for", format: wholeNumber,
      series: [seriesOfPeaks("all queues", history.depth), ...known, ...queues],
      note: queues.length < 16 ? "" : "Any queue past the 16 busiest counts only in the total." },
    { title: "Process memory", format: byteSize,
      series: [{ name: "resident", values: history.memory }] },
  ].map((plan) => ({ ...plan,
    series: plan.series.filter(peakOf).sort((a, b) => rank(b) - rank(a)) }));
  return history.owners ? [...plans, planOwners(history.owners)] : plans;
}

/**
 * What seldom changes lies at the bottom.
 * @param {NonNullable<ProcessHistory["owners"]>} owners
 * @returns {ChartPlan}
 */
function planOwners({ objects, held, driver, program, rest }) {
  return { title: "Memory by owner", format: byteSize, isStacked: true,
    series: [{ name: "OpenCL's objects", values: objects }, { name: "held by commands", values: held },
      { name: "the driver", values: driver }, { name: "the program", values: program },
      { name: "the rest", values: rest }],
    note: "The rest is code, files, stacks, and memory that was freed but not given back." };
}

/** The index of the chart that shows the worst finding, or -1. */
function chartOfCause() {
  const [worst] = worstFindings();
  if (!worst) return -1;
  if (worst.kind === "heap-growth") return 4;
  if (worst.measure === "bytes" || worst.kind === "out-of-memory") return 1;
  if (worst.kind === "backlog") return 2;
  if (worst.kind === "stalled" || worst.kind === "unfinished-at-exit") return 2;
  return ["leak", "growth", "live-at-death"].includes(worst.kind) ? 0 : -1;
}

/** The charts of "Over time". */
class Timelines {
  /** @param {TimeAxis} axis @param {ProcessHistory} history @param {boolean} hasCause */
  constructor(axis, history, hasCause) {
    this.axis = axis;
    this.charts = planCharts(history).map((plan, index, all) => this.addChart(plan,
      { isLast: index === all.length - 1, isResident: index === 3,
        isCause: hasCause && index === chartOfCause() }));
    byId("charts").onkeydown = (event) => axis.onKey(event, [...axis.times.keys()]);
    axis.listeners.push(() => this.showValues());
    this.recolor();
  }

  /** @param {ChartPlan} plan @param {{isLast: boolean, isResident: boolean, isCause: boolean}} place */
  addChart(plan, { isLast, isResident, isCause }) {
    const legend = element("div", "legend");
    const plot = element("div", "plot");
    plot.style.height = plan.isStacked ? "170px" : isLast ? "104px" : "88px";
    byId("charts").append(element("div", isCause ? `chart cause ${worstFindings()[0].severity}` : "chart",
      element("div", "", element("h3", "", plan.title), legend, element("div", "hint", plan.note || "")),
      plot));

    const series = plan.series.length > 0 ? plan.series : [{ name: "", values: [] }];
    const columns = series.map(({ values, first = 0 }) =>
      this.axis.times.map((_, row) => (row < first ? null : values[row - first] || 0)));
    const heights = !plan.isStacked ? series.map(peakOf) :
      this.axis.times.map((_, row) => series.reduce((sum, { values }) => sum + (values[row] || 0), 0));
    const top = Math.max(plan.format === byteSize ? 4 : 2, most(heights));
    // The runtime's own memory would flatten a rise. A tenth of the whole keeps noise from looking like one.
    const bottom = isResident ? Math.min(top * 0.9, ...series[0].values) : 0;
    const graph = this.axis.addChart(plot, columns,
      { valueRange: [bottom, top + (top - bottom) * 0.15], hasTimes: isLast,
        ticks: [bottom, top].map((v) => ({ v, label: plan.format(v) })) },
      // A count jumps at one call. A slope would show values that it never had.
      { fillGraph: true, stepPlot: !isResident, strokeWidth: 2, fillAlpha: 0.1,
        ...(plan.isStacked && { stackedGraph: true, strokeWidth: 0, fillAlpha: 0.85 }) });
    const colors = series.map((_, i) => (plan.isStacked && i === series.length - 1 ? "#9aa1ab" : colorOf(i)));
    return { plan, plot, legend, graph, isCause: isCause && !plan.isStacked, colors };
  }

  /** The cause has its severity's colour, which depends on the theme. */
  recolor() {
    for (const { plot, graph, isCause, colors } of this.charts) {
      if (isCause) colors[0] = getComputedStyle(plot).getPropertyValue("--tone").trim();
      graph.updateOptions({ colors: [...colors] });
    }
    this.showValues();
  }

  /** With no cursor, the legends give the peaks. */
  showValues() {
    const { axis, axis: { row } } = this;
    for (const { plan, legend, colors } of this.charts) {
      legend.replaceChildren(...plan.series.map((series, i) => {
        const value = row < 0 ? peakOf(series) : series.values[row - (series.first || 0)] || 0;
        return element("div", "", swatch(colors[i]), `${series.name}: ${row < 0 ? "up to " : ""}`,
          element("strong", "", plan.format(value)));
      }));
      if (plan.series.length === 0) legend.textContent = "none";
    }
    const [from, to] = axis.window.map((time) => clock(time, axis.span() / 100));
    byId("moment").textContent =
      `${row < 0 ? "" : `At ${axis.now()}. `}Showing ${from} to ${to} since the first OpenCL call.`;
  }
}
