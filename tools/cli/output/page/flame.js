/* global report, element, byId, byteSize, counted, locationOf, siteOf, wordsIn, searchTextOf */
/* exported showFlame */

/** @typedef {{stack: Frame[], leaf: string, weight: number, kernels: string[]}} Weighted */
/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {string} location
 * @property {number} weight
 * @property {Map<string, FlameNode>} children
 * @property {FlameNode} [parent]
 * @property {boolean} [isOthers] It stands for several frames that are too narrow to draw.
 */

/** @param {string[]} kinds @param {string} role */
function pathsOf(kinds, role) {
  return report.findings.filter(({ kind }) => kinds.includes(kind)).flatMap((finding) =>
    finding.related.filter((path) => path.role === role).map((path) => ({ ...path,
      object: path.object || (role === "path" ? finding.object : path.call) })));
}

/** The measures that have anything to show. */
function flameMeasures() {
  const running = report.processes.flatMap(({ state }) => (state && state.paths) || []);
  const live = [...pathsOf(["leak", "live-at-death"], "path"), ...running];
  const atPeak = pathsOf(["growth"], "path");
  const commands = pathsOf(["backlog"], "enqueued");
  /** @param {string} name @param {(ObjectsFrom & {kernels?: string[]})[]} paths
   * @param {string} unit */
  const measure = (name, paths, unit) => ({
    name,
    format: (/** @type {number} */ weight) => (unit ? counted(weight, unit) : byteSize(weight)),
    paths: paths.map(({ stack, object, count, bytes, kernels = [] }) =>
      ({ stack, kernels, leaf: object, weight: unit ? count : bytes || 0 }))
      .filter(({ weight }) => weight > 0),
  });
  const atMemoryPeak = report.processes.flatMap(({ peak }) => (peak ? peak.paths : []));
  const gained = report.processes.flatMap(({ state }) => (state && state.changes) || []);
  return [
    measure("live bytes when memory ran out", pathsOf(["out-of-memory"], "live"), ""),
    measure("objects gained since the earlier snapshot", gained, "object"),
    measure("live objects at the end", live, "object"),
    measure("live bytes at the end", live, ""),
    measure("growing objects at their peak", atPeak, "object"),
    measure("a backlog's commands at the peak", commands, "command"),
    measure("live bytes at the peak", atMemoryPeak, ""),
  ].filter(({ paths }) => paths.length > 0);
}

/** @param {Weighted[]} paths */
function flameTree(paths) {
  /** @type {FlameNode} */
  const root = { name: "all", location: "", weight: 0, children: new Map() };
  for (const { stack, leaf, weight } of paths) {
    const own = stack.filter((frame) => !frame.binding).reverse();
    // Callers join by function; the site keeps its line.
    const site = siteOf(stack);
    const steps = own.map((frame) => ({
      location: locationOf(frame),
      name: !frame.function ? locationOf(frame) :
        frame.function + (frame === site && frame.line ? `:${frame.line}` : ""),
    }));
    let node = root;
    root.weight += weight;
    for (const { name, location } of [...steps, { name: leaf, location: "" }]) {
      const child = node.children.get(name) ||
        { name, location, weight: 0, children: new Map(), parent: node };
      node.children.set(name, child);
      child.weight += weight;
      node = child;
    }
  }
  return root;
}

/**
 * The blocks to draw under a frame, each with its share of the frame's width. Callees that would be too
 * narrow to click are gathered in "others" blocks, each small enough for a click on it to show more.
 * @param {FlameNode} node
 * @param {number} width Of the frame, as a share of the whole graph.
 * @returns {[FlameNode, number][]}
 */
function blocksUnder(node, width) {
  const narrowest = 0.004;
  const widthOfOthers = 0.06;
  const widthOf = (/** @type {FlameNode} */ block) => width * block.weight / node.weight;
  /** @type {FlameNode[]} */
  const blocks = [];
  for (const child of [...node.children.values()].sort((a, b) => b.weight - a.weight)) {
    if (widthOf(child) >= narrowest || node.children.size === 1) {
      blocks.push(child);
      continue;
    }
    let others = blocks[blocks.length - 1];
    if (!others || !others.isOthers || widthOf(others) >= widthOfOthers) {
      others = { name: "", location: "", weight: 0, children: new Map(), parent: node,
        isOthers: true };
      blocks.push(others);
    }
    others.children.set(child.name, child);
    others.weight += child.weight;
    others.name = counted(others.children.size, "other");
  }
  const widths = blocks.map((block) =>
    (block.isOthers ? Math.max(widthOf(block), Math.min(widthOfOthers, width / 2)) : widthOf(block)));
  const scale = Math.min(width / widths.reduce((sum, each) => sum + each, 0), 1);
  return blocks.map((block, i) => [block, widths[i] * scale]);
}

/** @param {FlameNode} top @param {(weight: number) => string} format @param {boolean} focus */
function drawFlame(top, format, focus) {
  const rowHeight = 22;
  const frames = byId("frames");
  let rows = 0;
  /** @param {FlameNode} node @param {number} row @param {number} left @param {number} width */
  const addFrame = (node, row, left, width) => {
    const label = `${node.name}: ${format(node.weight)}`;
    const button = element("button", node.isOthers ? "others" : "", label);
    const hue = node.children.size === 0 ? 205 : 8 + (node.name.length * 7) % 40;
    Object.assign(button.style, { left: `${left * 100}%`, width: `${width * 100}%`,
      top: `${row * rowHeight}px`, background: `hsl(${hue} ${node.isOthers ? 0 : 70}% var(--flame))` });
    button.title = node.location ? `${label}, at ${node.location}` : label;
    button.onfocus = button.onmouseenter = () => { byId("frame-detail").textContent = button.title; };
    button.onclick = () => drawFlame(node, format, true);
    frames.append(button);
    rows = Math.max(rows, row + 1);
    if (focus && node === top) button.focus();
  };
  /** @param {FlameNode} node @param {number} row @param {number} left @param {number} width */
  const addWithCallees = (node, row, left, width) => {
    addFrame(node, row, left, width);
    if (node.isOthers && node !== top) return;
    for (const [block, share] of blocksUnder(node, width)) {
      addWithCallees(block, row + 1, left, share);
      left += share;
    }
  };
  /** @type {FlameNode[]} */
  const callers = [];
  for (let node = top.parent; node; node = node.parent) callers.unshift(node);
  frames.replaceChildren();
  callers.forEach((node, row) => addFrame(node, row, 0, 1));
  addWithCallees(top, callers.length, 0, 1);
  frames.style.height = `${rows * rowHeight}px`;
}

function showFlame() {
  const measures = flameMeasures();
  const chooser = /** @type {HTMLSelectElement} */ (byId("measure"));
  chooser.append(...measures.map(({ name }) => new Option(name)));
  const search = /** @type {HTMLInputElement} */ (byId("frame-search"));
  chooser.hidden = search.hidden = measures.length === 0;
  const draw = () => {
    const { paths, format } = measures[chooser.selectedIndex];
    const words = wordsIn(search);
    const found = words.length === 0 ? paths : paths.filter(({ stack, leaf, kernels }) => {
      const text = searchTextOf([leaf, ...kernels], stack);
      return words.every((word) => text.includes(word));
    });
    drawFlame(flameTree(found), format, false);
  };
  chooser.onchange = search.oninput = draw;
  if (measures.length > 0) draw();
  else byId("frames").textContent = "There is no memory, live object or backlog to show.";
}
