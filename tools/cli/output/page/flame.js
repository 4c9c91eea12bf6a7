/* global report, element, byId, counted, locationOf, siteOf, wordsIn, searchTextOf, flameMeasures */
/* exported showFlame */

/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {string} location
 * @property {number} weight
 * @property {Map<string, FlameNode>} children
 * @property {FlameNode} [parent]
 * @property {boolean} [isOthers] It stands for several frames that are too narrow to draw.
 */

/** @param {Weighted[]} paths */
function flameTree(paths) {
  /** @type {FlameNode} */
  const root = { name: "all", location: "", weight: 0, children: new Map() };
  for (const { stack, leaf, weight } of paths) {
    const own = stack.filter((frame) => !frame.binding).reverse();
    // Callers join by function and file; the site keeps its line.
    const site = siteOf(stack);
    const steps = own.map((frame) => ({
      location: frame === site || !frame.function ? locationOf(frame) :
        locationOf(frame).replace(/(:\d+|\+0x\w+)$/, ""),
      name: !frame.function ? locationOf(frame) :
        frame.function + (frame === site && frame.line ? `:${frame.line}` : ""),
    }));
    let node = root;
    root.weight += weight;
    for (const { name, location } of [...steps, { name: leaf, location: "" }]) {
      const key = `${name}\n${location}`;
      const child = node.children.get(key) ||
        { name, location, weight: 0, children: new Map(), parent: node };
      node.children.set(key, child);
      child.weight += weight;
      node = child;
    }
  }
  return root;
}

/**
 * The blocks to draw under a frame, each with its share of the frame's width. Callees that would be too
 * narrow to click are gathered in "others" blocks.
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
    others.children.set(`${child.name}\n${child.location}`, child);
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
    // Two files often have a function of one name, as every Python script has <module>.
    const siblings = node.parent ? [...node.parent.children.values()] : [];
    const hasNamesake = siblings.some((other) => other !== node && other.name === node.name);
    const file = hasNamesake ? ` in ${node.location.replace(/.*\/|:\d+$/g, "")}` : "";
    const label = `${node.name}${node.isOthers ? "" : file}: ${format(node.weight)}`;
    const button = element("button", node.isOthers ? "others" : "", label);
    const hue = node.children.size === 0 ? 205 : 8 + (node.name.length * 7) % 40;
    Object.assign(button.style, { left: `${left * 100}%`, width: `${width * 100}%`,
      top: `${row * rowHeight}px`, background: `hsl(${hue} ${node.isOthers ? 0 : 70}% var(--flame))` });
    button.title = node.location ? `${label}, at ${node.location}` : label;
    button.onfocus = button.onmouseenter = () => { byId("frame-detail").textContent = button.title; };
    button.onblur = button.onmouseleave = () => { byId("frame-detail").textContent = ""; };
    button.onclick = () => drawFlame(node, format, true);
    frames.append(button);
    rows = Math.max(rows, row + 1);
    if (focus && node === top) button.focus();
  };
  /** @param {FlameNode} node @param {number} row @param {number} left @param {number} width */
  const addWithCallees = (node, row, left, width) => {
    addFrame(node, row, left, width);
    if (node.isOthers) {
      // Side by side they would still be too narrow to read, so an open block lists them.
      const members = node === top ? [...node.children.values()] : [];
      members.forEach((member, i) => addFrame(member, row + 1 + i, 0.02, 0.98));
      return;
    }
    for (const [block, share] of blocksUnder(node, width)) {
      addWithCallees(block, row + 1, left, share);
      left += share;
    }
  };
  /** @type {FlameNode[]} */
  const callers = [];
  for (let node = top.parent; node; node = node.parent) callers.unshift(node);
  frames.replaceChildren();
  byId("frame-detail").textContent = "";
  callers.forEach((node, row) => addFrame(node, row, 0, 1));
  addWithCallees(top, callers.length, 0, 1);
  frames.style.height = `${rows * rowHeight}px`;
}

/** What rules and the baseline have kept out of the graph. */
function acceptedNote() {
  const kinds = ["leak", "live-at-death", "growth", "backlog", "out-of-memory"];
  const count = (/** @type {Finding[]} */ findings) =>
    findings.filter(({ kind }) => kinds.includes(kind)).length;
  const suppressed = count(report.suppressed_findings || []);
  const known = count(report.baseline ? report.baseline.known : []);
  const parts = [suppressed ? counted(suppressed, "suppressed finding") : "",
    known ? `${counted(known, "finding")} that the baseline knows` : ""].filter(Boolean);
  if (parts.length === 0) return "";
  return `The measures of findings leave out what was accepted: ${parts.join(" and ")}.`;
}

function showFlame() {
  const measures = flameMeasures();
  const chooser = /** @type {HTMLSelectElement} */ (byId("measure"));
  const before = chooser.value;
  chooser.replaceChildren(...measures.map(({ name }) => new Option(name, name, false, name === before)));
  const search = /** @type {HTMLInputElement} */ (byId("frame-search"));
  chooser.hidden = search.hidden = measures.length === 0;
  byId("flame-note").textContent = acceptedNote();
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
  if (measures.length > 0) return draw();
  byId("frames").textContent = "There is no memory, live object or backlog to show.";
  byId("frames").style.height = byId("frame-detail").textContent = "";
}
