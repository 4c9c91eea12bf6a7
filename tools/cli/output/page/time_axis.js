/* global element, Dygraph */
/* exported TimeAxis, clock */

/** @param {number} seconds @param {number} step The least difference that it should show. */
function clock(seconds, step) {
  const [unit, name] = step >= 600 ? [3600, "h"] : step >= 60 ? [60, "min"] : [1, "s"];
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(step / Number(unit))), 0), 6);
  return `${Number((seconds / Number(unit)).toFixed(digits))} ${name}`;
}

/** The time axis, zoom and cursor that all the charts of a process share. */
class TimeAxis {
  /** @param {ProcessHistory} history */
  constructor({ microseconds }) {
    this.times = microseconds.map((time) => time / 1e6);
    this.start = this.times[0];
    // The margin leaves room to see what the last sample had.
    this.end = this.start + Math.max(this.times[this.times.length - 1] - this.start, 1e-3) * 1.01;
    this.window = [this.start, this.end];
    /** The sample that holds at the cursor, or -1 if there is no cursor. */
    this.row = -1;
    this.time = 0;
    this.isZooming = false;
    /** @type {{graph: Dygraph, cursor: HTMLElement, valueRange: number[]}[]} */
    this.charts = [];
    /** @type {(() => void)[]} They are called when the cursor or the window has moved. */
    this.listeners = [];
  }

  /**
   * @param {HTMLElement} plot
   * @param {(number|null)[][]} columns A value for each sample.
   * @param {{valueRange: number[], ticks: {v: number, label: string}[], hasTimes: boolean}} scale
   * @param {object} options For the library.
   */
  addChart(plot, columns, { valueRange, ticks, hasTimes }, options) {
    const rows = this.times.map((time, row) => [time, ...columns.map((column) => column[row])]);
    const graph = new Dygraph(plot, rows, {
      // The library would put labels into the page as markup, so it gets none of the program's.
      labels: ["time", ...columns.map((_, i) => `series ${i}`)],
      legend: "never",
      // It would mark the nearest sample, and the one that holds at the cursor is the one before.
      highlightCircleSize: 0,
      dateWindow: [...this.window],
      valueRange: [...valueRange],
      gridLineColor: "rgba(128, 128, 128, 0.35)",
      axisLineColor: "gray",
      axes: {
        x: { drawAxis: hasTimes, pixelsPerLabel: 90, axisLabelWidth: 80,
          axisLabelFormatter: (/** @type {number} */ time) => clock(time, this.span() / 50) },
        y: { axisLabelWidth: 66, ticker: () => ticks },
      },
      zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => this.zoom(from, to),
      drawCallback: (/** @type {Dygraph} */ drawn, /** @type {boolean} */ isFirst) =>
        isFirst || this.follow(drawn, valueRange),
      ...options,
    });
    const cursor = element("div", "cursor");
    plot.append(cursor);
    plot.onmousemove = ({ clientX }) => {
      const time = graph.toDataXCoord(clientX - plot.getBoundingClientRect().left);
      this.select(time < this.window[0] || time > this.window[1] ? -1 : this.rowAt(time), time);
    };
    plot.onmouseleave = () => this.select(-1);
    this.charts.push({ graph, cursor, valueRange });
    return graph;
  }

  destroy() {
    this.charts.forEach(({ graph }) => graph.destroy());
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

  /** @param {number} time */
  rowAt(time) {
    const later = this.times.findIndex((start) => start > time);
    return Math.max((later < 0 ? this.times.length : later) - 1, 0);
  }

  /** @param {number} row @returns {number} When its values stop holding. */
  endOf(row) {
    return row + 1 < this.times.length ? this.times[row + 1] : this.end;
  }

  /** The cursor's time, as text. */
  now() {
    return clock(this.time, this.span() / 1e4);
  }

  /** @param {number} row @param {number} time */
  select(row, time = this.times[row]) {
    this.row = row;
    this.time = time;
    for (const { graph, cursor } of this.charts) {
      cursor.hidden = row < 0 || time < this.window[0] || time > this.window[1];
      cursor.style.left = `${cursor.hidden ? 0 : graph.toDomXCoord(time)}px`;
    }
    this.listeners.forEach((listener) => listener());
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
    this.select(this.row, this.time);
  }

  /** @param {KeyboardEvent} event @param {number[]} stops The rows that the arrow keys go to. */
  onKey(event, stops) {
    if (event.key === "Escape") return this.select(-1);
    const stride = event.shiftKey ? 10 : 1;
    const before = this.row < 0 ? stops.length : stops.filter((row) => row < this.row).length;
    const next = stops.filter((row) => row <= this.row).length;
    const stop = new Map([["ArrowLeft", before - stride], ["ArrowRight", next + stride - 1], ["Home", 0],
      ["End", stops.length]]).get(event.key);
    const scale = new Map([["+", 0.5], ["=", 0.5], ["-", 2], ["0", 1e12]]).get(event.key);
    if ((stop === undefined && scale === undefined) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (stop !== undefined) this.select(stops[Math.min(Math.max(stop, 0), stops.length - 1)]);
    const [from, to] = this.window;
    const middle = this.row < 0 ? (from + to) / 2 : this.time;
    const half = this.span() * (scale || 1) / 2;
    if (scale !== undefined || middle < from || middle > to) this.zoom(middle - half, middle + half);
  }
}
