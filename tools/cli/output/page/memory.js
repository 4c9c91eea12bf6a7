/* global report, element, byId, byteSize, siteOf, locationOf, stackList, palette, clock, processName,
   worstFindings */
/* exported showMemory */

/** @typedef {{name: string, stack: Frame[], bytes: number[], color: string}} Band */

/** @param {Frame[]} stack @returns {string[]} Its site and the site's caller, as text. */
function siteAndCaller(stack) {
  const site = stack.indexOf(/** @type {Frame} */ (siteOf(stack)));
  return stack.slice(site, site + 2).map((frame) =>
    (frame.function ? `${frame.function} at ` : "") + locationOf(frame));
}

/**
 * The samples, with the peak as one more: it may have come and gone between two of them.
 * @param {AuditedProcess} process
 * @returns {{times: number[], totals: number[], paths: {stack: Frame[], bytes: number[]}[]}}
 */
function samplesWithPeak({ history, peak = { bytes: 0, paths: [] } }) {
  const { microseconds, live_bytes: totals = [], paths = [], peak_microseconds: peakTime = 0 } =
    /** @type {ProcessHistory} */ (history);
  const row = microseconds.filter((time) => time <= peakTime).length;
  /** @param {number[]} values @param {number} atPeak */
  const withPeak = (values, atPeak) => [...values.slice(0, row), atPeak, ...values.slice(row)];
  const nothing = microseconds.map(() => 0);
  return {
    times: withPeak(microseconds, peakTime).map((time) => time / 1e6),
    totals: withPeak(totals, peak.bytes),
    paths: [
      ...paths.map(({ stack, first, bytes }) =>
        ({ stack, bytes: withPeak(nothing.map((_, i) => bytes[i - first] || 0), 0) })),
      ...peak.paths.map(({ stack, bytes = 0 }) => ({ stack, bytes: withPeak(nothing, bytes) })),
    ].filter(({ stack }) => stack.length > 0),
  };
}

/**
 * As in the text, a site that has several callers is divided among them.
 * @param {ReturnType<typeof samplesWithPeak>} samples
 * @returns {Band[]} The largest lines, and then one band for the rest.
 */
function bandsOf({ totals, paths }) {
  const named = paths.map((path) => ({ ...path, names: siteAndCaller(path.stack) }));
  /** @type {Map<string, Band>} */
  const lines = new Map();
  for (const { stack, bytes, names: [site, caller] } of named) {
    const isShared = caller && named.some(({ names }) => names[0] === site && names[1] !== caller);
    const name = isShared ? `${site}, called by ${caller}` : site;
    const line = lines.get(name) || { name, stack, bytes: totals.map(() => 0), color: "" };
    line.bytes = line.bytes.map((sum, i) => sum + bytes[i]);
    lines.set(name, line);
  }
  const most = (/** @type {Band} */ band) => Math.max(...band.bytes);
  const bands = [...lines.values()].sort((a, b) => most(b) - most(a)).slice(0, palette.length)
    .map((band, i) => ({ ...band, color: palette[i] }));
  const rest = totals.map((total, i) =>
    Math.max(bands.reduce((left, { bytes }) => left - bytes[i], total), 0));
  return [...bands, { name: "other lines", stack: [], bytes: rest, color: "#b9bec6" }].filter(most);
}

/** Live bytes over time, with one band for each line. */
class MemoryChart {
  /** @param {AuditedProcess} process */
  constructor(process) {
    const samples = samplesWithPeak(process);
    const { failures = [], peak_microseconds: peakTime = 0 } =
      /** @type {ProcessHistory} */ (process.history);
    this.times = samples.times;
    this.start = this.times[0];
    const last = Math.max(...this.times, ...failures.map(({ microseconds }) => microseconds / 1e6));
    // The margin leaves room to see what the last sample had.
    this.span = Math.max(last - this.start, 1e-6) * 1.02;
    this.top = Math.max(...samples.totals);
    // Where each sample starts, and the last one ends. The peak is widened until it can be seen.
    const peakRow = samples.totals.indexOf(this.top);
    const afterPeak = 1000 * this.across(this.times[peakRow]) + 6;
    this.edges = [...this.times.map((time, row) =>
      Math.max(1000 * this.across(time), row > peakRow ? afterPeak : 0)), 1000];
    this.svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    this.svg.setAttribute("viewBox", "0 0 1000 1000");
    this.svg.setAttribute("preserveAspectRatio", "none");
    this.svg.setAttribute("aria-hidden", "true");
    this.svg.onmouseleave = () => { byId("band-detail").textContent = ""; };
    for (const id of ["bands", "band-detail", "band-lines", "band-stack"]) byId(id).replaceChildren();
    byId("bands").append(this.svg);

    let floor = this.times.map(() => 0);
    for (const band of bandsOf(samples)) {
      const ceiling = floor.map((bytes, i) => bytes + band.bytes[i]);
      this.addBand(band, [...this.steps(ceiling), ...this.steps(floor).reverse()]);
      floor = ceiling;
    }
    this.addLabel(byteSize(this.top), { top: "-7px", right: "calc(100% + 5px)" });
    this.addLabel("0 B", { bottom: "-7px", right: "calc(100% + 5px)" });
    this.addLabel(clock(this.start, this.span / 100), { top: "100%", left: "0" });
    this.addLabel(clock(this.start + this.span, this.span / 100), { top: "100%", right: "0" });
    this.addMark(peakTime / 1e6, `peak: ${byteSize(this.top)}`, "peak");
    // Only one has words, since the words of several would cover each other.
    const named = failures.find(({ error }) => /ALLOCATION_FAILURE|OUT_OF_/.test(error)) || failures[0];
    for (const failure of failures) {
      const text = failure === named ? `${failure.call}: ${failure.error}` : "";
      this.addMark(failure.microseconds / 1e6, text, "failure");
    }
  }

  /** @param {number} time @returns {number} From 0 at the left to 1 at the right. */
  across(time) {
    return (time - this.start) / this.span;
  }

  /** @param {number[]} values Each lasts until the next sample. */
  steps(values) {
    return values.flatMap((bytes, i) => {
      const y = 1000 - 1000 * bytes / this.top;
      return [this.edges[i], this.edges[i + 1]].map((x) => `${x.toFixed(1)},${y.toFixed(1)}`);
    });
  }

  /** @param {Band} band @param {string[]} outline */
  addBand(band, outline) {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
    shape.setAttribute("points", outline.join(" "));
    shape.setAttribute("fill", band.color);
    shape.onmousemove = ({ clientX }) => {
      const { left, width } = this.svg.getBoundingClientRect();
      const x = 1000 * (clientX - left) / width;
      const row = Math.min(Math.max(this.edges.filter((edge) => edge <= x).length, 1), this.times.length) - 1;
      byId("band-detail").textContent =
        `${band.name}: ${byteSize(band.bytes[row])} at ${clock(this.times[row], this.span / 1000)}`;
    };
    const swatch = element("i", "");
    swatch.style.background = band.color;
    const button = element("button", "", swatch, `${band.name}: up to `,
      element("strong", "", byteSize(Math.max(...band.bytes))));
    button.setAttribute("aria-pressed", "false");
    shape.onclick = button.onclick = () => {
      for (const other of byId("band-lines").children) {
        other.setAttribute("aria-pressed", String(other === button));
      }
      for (const other of this.svg.children) other.classList.toggle("chosen", other === shape);
      byId("band-stack").replaceChildren(element("h3", "", band.name), stackList(band.stack));
    };
    this.svg.append(shape);
    byId("band-lines").append(button);
  }

  /** @param {string} text @param {Partial<CSSStyleDeclaration>} position @param {string} className */
  addLabel(text, position, className = "") {
    const label = element("span", className, text);
    Object.assign(label.style, position);
    byId("bands").append(label);
  }

  /** @param {number} time @param {string} text @param {string} kind */
  addMark(time, text, kind) {
    const share = this.across(time);
    this.addLabel(text, { left: `${100 * share}%` }, `mark ${kind}${share > 0.5 ? " late" : ""}`);
  }
}

function showMemory() {
  const chooser = /** @type {HTMLSelectElement} */ (byId("memory-process"));
  const peakOfProcess = (/** @type {number} */ index) => (report.processes[index].peak || { bytes: 0 }).bytes;
  const indexes = [...report.processes.keys()].filter((index) =>
    peakOfProcess(index) > 0 && (report.processes[index].history || {}).live_bytes);
  byId("memory").hidden = indexes.length === 0;
  if (indexes.length === 0) return;
  chooser.append(...indexes.map((index) => new Option(processName(index), String(index))));
  chooser.hidden = indexes.length < 2;
  const [worst] = worstFindings();
  const ranOut = worst && worst.kind === "out-of-memory" && indexes.includes(worst.processes[0]);
  if (ranOut) byId("verdict").after(byId("memory"));
  chooser.value = String(ranOut ? worst.processes[0] :
    indexes.reduce((best, index) => (peakOfProcess(index) > peakOfProcess(best) ? index : best)));
  const draw = () => new MemoryChart(report.processes[Number(chooser.value)]);
  chooser.onchange = draw;
  draw();
}
