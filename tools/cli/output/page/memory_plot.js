/* global byteSize, most */
/* exported MemoryPlot */

/** @typedef {{name: string, bytes: number[], color: string, line?: Line}} Band */

/** A spike is drawn at least this many pixels wide, however brief it was. */
const spikeWidth = 3;

/** Paints stacked bands, and the marks over them, on a chart of the library's. */
class MemoryPlot {
  /**
   * @param {TimeAxis} axis
   * @param {HTMLElement} plot
   * @param {AuditedProcess} process
   * @param {Band[]} bands From the bottom up.
   */
  constructor(axis, plot, process, bands) {
    const history = /** @type {ProcessHistory} */ (process.history);
    const { live_bytes: live = [], released_bytes: released = [], failures = [] } = history;
    this.axis = axis;
    this.plot = plot;
    this.bands = bands;
    this.totals = live.map((bytes, row) => bytes + (released[row] || 0));
    this.peakTime = (history.peak_microseconds || 0) / 1e6;
    this.failures = failures;
    this.failure = failures.find(({ leads }) => leads) ||
      failures.find(({ error }) => /ALLOCATION_FAILURE|OUT_OF_/.test(error)) || failures[0];
    /** @type {{first: number, last: number}[]} Levels that are higher than those on both sides. */
    this.summits = [];
    for (let first = 0, last = 0; first < live.length; first = ++last) {
      while (this.totals[last + 1] === this.totals[first]) last++;
      const beside = Math.max(this.totals[first - 1] || 0, this.totals[last + 1] || 0);
      if (this.totals[first] > beside) this.summits.push({ first, last });
    }

    const used = Math.max(most(this.totals), process.peak ? process.peak.bytes : 0, 4);
    const { requested_bytes: requested = 0, device_memory: limit = 0 } = this.failure || {};
    // A request or a device that is far larger would leave nothing to see of the lines.
    const wanted = [requested ? this.floorOf(this.failure) + requested : 0, limit];
    this.top = Math.max(used, ...wanted.filter((bytes) => bytes <= 20 * used));
    const ticks = [0, this.top / 2, this.top].map((v) => ({ v, label: byteSize(v) }));
    /** @type {Dygraph} */
    this.graph = axis.addChart(plot, [this.totals],
      { valueRange: [0, this.top * 1.1], ticks, hasTimes: true },
      { stepPlot: true, plotter: (/** @type {PlotEvent} */ event) => this.paint(event) });
  }

  /** @param {Failure} failure @returns {number} The bytes that were in use when it happened. */
  floorOf({ microseconds }) {
    return this.totals[this.axis.rowAt(microseconds / 1e6)];
  }

  /** @param {Band[]} bands */
  show(bands) {
    this.bands = bands;
    this.graph.updateOptions({});
  }

  /** @param {Dygraph} graph @returns {{row: number, x: number}[]} The summits too narrow to see. */
  spikes(graph) {
    return this.summits.flatMap(({ first, last }) => {
      const [left, right] = [this.axis.times[first], this.axis.endOf(last)].map((t) => graph.toDomXCoord(t));
      return right - left < spikeWidth ? [{ row: first, x: (left + right) / 2 }] : [];
    });
  }

  /** @param {number} x @returns {number|undefined} The row of the highest spike that is drawn there. */
  spikeAt(x) {
    return this.spikes(this.graph).filter((spike) => Math.abs(spike.x - x) <= spikeWidth)
      .map(({ row }) => row).sort((a, b) => this.totals[b] - this.totals[a])[0];
  }

  /** @param {number} row @param {number} y @returns {Band|undefined} */
  bandAt(row, y) {
    let left = this.graph.toDataYCoord(y);
    return left < 0 ? undefined : this.bands.find(({ bytes }) => (left -= bytes[row]) < 0);
  }

  /** @param {PlotEvent} event */
  paint({ dygraph: graph, drawingContext: pen, plotArea: area }) {
    const { axis } = this;
    const [first, last] = graph.xAxisRange().map((time) => axis.rowAt(time));
    const xOf = (/** @type {number} */ time) =>
      Math.min(Math.max(graph.toDomXCoord(time), area.x), area.x + area.w);
    const spikes = this.spikes(graph).filter(({ row }) => row >= first && row <= last);
    pen.save();
    let floor = this.totals.map(() => 0);
    for (const { bytes, color } of this.bands) {
      const ceiling = floor.map((below, row) => below + bytes[row]);
      /** @param {number} row @param {number} left @param {number} right */
      const addColumn = (row, left, right) => {
        const y = graph.toDomYCoord(ceiling[row]);
        pen.rect(left, y, right - left, graph.toDomYCoord(floor[row]) - y);
      };
      pen.fillStyle = color;
      // Spikes that crowd each other are pale, since together they would pass for a plateau.
      for (const isCrowded of [true, false]) {
        pen.beginPath();
        spikes.forEach(({ row, x }, i) => {
          const isNear = (/** @type {{x: number}|undefined} */ other) =>
            Boolean(other && Math.abs(other.x - x) < 2 * spikeWidth);
          if ((isNear(spikes[i - 1]) && isNear(spikes[i + 1])) !== isCrowded) return;
          addColumn(row, x - spikeWidth / 2, x + spikeWidth / 2);
        });
        pen.globalAlpha = isCrowded ? 0.15 : 1;
        pen.fill();
      }
      pen.beginPath();
      for (let row = first; row <= last; row++) addColumn(row, xOf(axis.times[row]), xOf(axis.endOf(row)));
      pen.fill();
      floor = ceiling;
    }
    this.paintMarks(graph, pen, area);
    pen.restore();
  }

  /** @param {Dygraph} graph @param {CanvasRenderingContext2D} pen @param {PlotEvent["plotArea"]} area */
  paintMarks(graph, pen, area) {
    const style = getComputedStyle(this.plot);
    /** @param {string} tone @param {number[]} from @param {number[]} to */
    const dashes = (tone, [x0, y0], [x1, y1]) => {
      pen.strokeStyle = pen.fillStyle = style.getPropertyValue(tone).trim();
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      pen.stroke();
    };
    /** @param {string} text @param {number} x @param {number} y It moves left if the chart ends. */
    const write = (text, x, y) => {
      const { width } = pen.measureText(text);
      const left = Math.max(x + 6 + width > area.x + area.w ? x - 6 - width : x + 6, area.x + 2);
      pen.fillText(text, left, Math.max(y, 12));
    };
    const isInView = (/** @type {number} */ x) => x >= area.x && x <= area.x + area.w;
    pen.font = "bold 11px system-ui, sans-serif";
    pen.lineWidth = 1;
    pen.setLineDash([4, 3]);
    const peakX = graph.toDomXCoord(this.peakTime);
    const peakY = graph.toDomYCoord(this.totals[this.axis.rowAt(this.peakTime)]);
    dashes("--text", [peakX, area.y], [peakX, peakY]);
    if (isInView(peakX) && !this.failure) write("peak", peakX, 0);
    for (const failure of this.failures) {
      const x = graph.toDomXCoord(failure.microseconds / 1e6);
      dashes("--error", [x, area.y], [x, area.y + area.h]);
      if (!failure.requested_bytes || !isInView(x)) continue;
      const floor = this.floorOf(failure);
      const [bottom, top] = [floor, Math.min(floor + failure.requested_bytes, 2 * this.top)]
        .map((bytes) => graph.toDomYCoord(bytes));
      pen.fillRect(x - 3, top, 6, bottom - top);
      if (failure === this.failure) write(`asked for ${byteSize(failure.requested_bytes)}`, x, top + 10);
    }
    const { device_memory: limit = 0 } = this.failure || {};
    if (limit === 0 || limit > this.top) return;
    const y = graph.toDomYCoord(limit);
    dashes("--text", [area.x, y], [area.x + area.w, y]);
    write(`device: ${byteSize(limit)}`, area.x, y - 4);
  }
}
