/* global element, byId, byteSize, counted, most, swatch, colorOf, clock, stackList, expandable, linesOf,
   callersOf, sumOf, MemoryPlot */
/* exported MemoryChart */

const mostBands = 7;

/** "Memory by line": the chart, its legend, and the call paths of the chosen line. */
class MemoryChart {
  /** @param {TimeAxis} axis @param {AuditedProcess} process */
  constructor(axis, process) {
    const history = /** @type {ProcessHistory} */ (process.history);
    this.axis = axis;
    this.live = history.live_bytes || [];
    this.released = history.released_bytes || [];
    this.lines = linesOf(history);
    // A band for one other line might as well have that line's name.
    this.named = this.lines.slice(0, this.lines.length === mostBands + 1 ? undefined : mostBands);
    this.others = this.lines.slice(this.named.length);
    /** @type {Line|undefined} */
    this.chosen = undefined;
    /** @type {Band|undefined} */
    this.pointed = undefined;
    /** @type {Map<HTMLElement, number[]>} The legend's figures, which follow the cursor. */
    this.figures = new Map();
    /** @type {Map<HTMLElement, Line>} */
    this.buttons = new Map();

    const plot = element("div", "plot");
    byId("bands").append(plot);
    this.plot = new MemoryPlot(axis, plot, process, this.bands());
    this.othersButton = element("button", "");
    this.addLegend();
    this.addMarks(process, history);
    this.followPointer(plot);
    const changes = [...this.live.keys()].filter((row) => row === 0 ||
      this.released[row] !== this.released[row - 1] ||
      this.lines.some(({ bytes }) => bytes[row] !== bytes[row - 1]));
    byId("bands").onkeydown = (event) => {
      this.pointed = undefined;
      axis.onKey(event, changes);
    };
    axis.listeners.push(() => this.showValues());
  }

  /** @param {Line} line */
  colorOfLine(line) {
    return line.paths.length === 0 ? "#8a93a0" : colorOf(this.lines.indexOf(line));
  }

  /** @param {Line} line @returns {Band[]} While it is chosen, its callers have a band each. */
  bandsOf(line) {
    const callers = line === this.chosen ? callersOf(line) : [];
    if (callers.length < 2) return [{ ...line, color: this.colorOfLine(line), line }];
    return callers.map(({ name, bytes }, i) =>
      ({ name: `${line.name}, for ${name}`, bytes, color: this.colorOfCaller(line, i), line }));
  }

  /** @param {Line} line @param {number} index Its callers have shades of the line's colour. */
  colorOfCaller(line, index) {
    return this.colorOfLine(line) + ["ff", "88", "bb", "55"][index % 4];
  }

  /** @returns {Band[]} One of the other lines has its own for as long as it is chosen. */
  bands() {
    const rest = this.others.filter((line) => line !== this.chosen);
    const own = [...this.named, ...this.others.filter((line) => line === this.chosen)];
    // What comes and goes lies on top, where it does not move the bands that stay.
    const timeHeld = (/** @type {Line} */ { bytes }) => bytes.reduce((sum, value, row) =>
      sum + (this.axis.endOf(row) - this.axis.times[row]) * value, 0) / most(bytes);
    own.sort((a, b) => timeHeld(b) - timeHeld(a));
    return [
      ...own.flatMap((line) => this.bandsOf(line)),
      { name: "other lines", bytes: sumOf(rest, this.live.length), color: "#b9bec6" },
      { name: "released, but held by commands", bytes: this.released, color: "rgba(214, 69, 65, 0.4)" },
    ].filter(({ bytes }) => most(bytes) > 0);
  }

  /** @param {Band} band */
  legendFor({ name, bytes, color }) {
    const figure = element("strong", "");
    this.figures.set(figure, bytes);
    return [swatch(color), `${name}: `, figure];
  }

  /** @param {Line} line */
  buttonFor(line) {
    const button = element("button", "", ...this.legendFor({ ...line, color: this.colorOfLine(line) }));
    button.setAttribute("aria-pressed", "false");
    button.onclick = () => this.choose(line === this.chosen ? undefined : line);
    this.buttons.set(button, line);
    return button;
  }

  addLegend() {
    const legend = byId("band-lines");
    legend.append(...this.named.map((line) => this.buttonFor(line)));
    for (const band of this.bands().slice(this.named.length)) {
      const isOthers = band.bytes !== this.released;
      legend.append(isOthers ? this.othersButton : element("span", "", ...this.legendFor(band)));
      if (!isOthers) continue;
      this.othersButton.append(...this.legendFor({ ...band, name: `other lines (${this.others.length})` }));
      this.othersButton.onclick = () => this.openOthers(byId("other-lines").hidden);
    }
    this.openOthers(false);
  }

  /** @param {boolean} open */
  openOthers(open) {
    const list = byId("other-lines");
    list.hidden = !open;
    this.othersButton.setAttribute("aria-expanded", String(open));
    if (open && !list.hasChildNodes()) list.append(...this.others.map((line) => this.buttonFor(line)));
    this.showValues();
  }

  /** @param {Line|undefined} line */
  choose(line) {
    this.chosen = line;
    for (const [button, own] of this.buttons) button.setAttribute("aria-pressed", String(own === line));
    this.plot.show(this.bands());
    byId("band-stack").replaceChildren();
    if (!line || line.paths.length === 0) return;
    const callers = callersOf(line);
    const stacksOf = (/** @type {Line} */ { paths }) => element("div", "", ...paths.flatMap((path) => [
      paths.length > 1 ? element("p", "hint", `up to ${byteSize(path.most)}:`) : "", stackList(path.stack)]));
    byId("band-stack").append(element("h3", "", `${line.name}, for ${counted(callers.length, "caller")}`),
      ...callers.map((caller, i) => expandable("",
        [swatch(this.colorOfCaller(line, i)), `${caller.name}: up to ${byteSize(caller.most)}`],
        () => stacksOf(caller), i === 0)));
  }

  /**
   * The words for the chart's marks stand below it, where they can wrap. Each zooms in on its moment.
   * @param {AuditedProcess} process
   * @param {ProcessHistory} history
   */
  addMarks({ peak = { bytes: 0, paths: [] } }, history) {
    const { resolution_microseconds: resolution, highest_bytes: highest } = history;
    const { axis, plot } = this;
    /** @param {string} className @param {string} text @param {number} time */
    const addMark = (className, text, time) => {
      const button = element("button", "", element("span", className, text),
        ` at ${clock(time, axis.end / 1e4)}`);
      button.onclick = () => {
        const row = axis.rowAt(time);
        const margin = Math.min(Math.max(axis.endOf(row) - axis.times[row], 1e-4) * 2, axis.span() / 4);
        axis.zoom(time - margin, time + margin);
        axis.select(row, time);
      };
      byId("band-marks").append(button);
    };
    addMark("peak", `peak: ${byteSize(peak.bytes)}`, plot.peakTime);
    for (const { call, error, microseconds, requested_bytes: bytes } of plot.failures) {
      addMark("failure", `${call}${bytes ? ` of ${byteSize(bytes)}` : ""}: ${error}`, microseconds / 1e6);
    }
    const { device_memory: limit, largest_allocation: largest = 0 } = plot.failure || {};
    const notes = [
      limit ? `The device has ${byteSize(limit)}, and grants up to ${byteSize(largest)} at once.` : "",
      resolution ? `Of the changes within ${clock(resolution / 1e6, resolution / 1e7)} of each other, ` +
        "it shows the highest and the last." : "",
      highest ? "" : "This report has only samples, and memory may have come and gone between them.",
    ];
    byId("band-marks").append(...notes.filter(Boolean).map((note) => element("span", "hint", note)));
  }

  /** @param {HTMLElement} plot */
  followPointer(plot) {
    const { axis } = this;
    // The axis has had the event by now, and has put the cursor at the pointer.
    plot.addEventListener("mousemove", ({ clientX, clientY }) => {
      const { left, top } = plot.getBoundingClientRect();
      const spike = axis.row < 0 ? undefined : this.plot.spikeAt(clientX - left);
      if (spike !== undefined && this.plot.totals[spike] > this.plot.totals[axis.row]) axis.select(spike);
      this.pointed = axis.row < 0 ? undefined : this.plot.bandAt(axis.row, clientY - top);
      this.showValues();
    });
    plot.addEventListener("mouseleave", () => { this.pointed = undefined; });
    let pressedAt = 0;
    plot.addEventListener("mousedown", ({ clientX }) => { pressedAt = clientX; });
    plot.addEventListener("click", ({ clientX }) => {
      const { pointed } = this;
      if (!pointed || Math.abs(clientX - pressedAt) > 3) return; // the end of a drag
      if (pointed.line) this.choose(pointed.line);
      else if (pointed.bytes !== this.released) this.openOthers(true);
    });
  }

  /** With no cursor, the legend gives the most that each line had. */
  showValues() {
    const { row } = this.axis;
    for (const [figure, bytes] of this.figures) {
      figure.textContent = row < 0 ? `up to ${byteSize(most(bytes))}` : byteSize(bytes[row]);
    }
    byId("band-detail").textContent = row < 0 ? "" : this.describe(row);
  }

  /** @param {number} row */
  describe(row) {
    const held =
      this.released[row] ? `, and ${byteSize(this.released[row])} released but held by commands` : "";
    // With no pointer, as by keyboard, the largest line is named.
    const [band] =
      this.pointed ? [this.pointed] : [...this.lines].sort((a, b) => b.bytes[row] - a.bytes[row]);
    const share = band && band.bytes[row] > 0 && band.bytes !== this.released ?
      ` ${band.name}: ${byteSize(band.bytes[row])}` : "";
    return `At ${this.axis.now()}: ${byteSize(this.live[row])} live${held}.${share}`;
  }
}
