/* global report, element, byId, byteSize, counted, locationOf */
/* exported showFlame */

/** @typedef {{stack: Frame[], leaf: string, weight: number}} Weighted */
/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {string} location
 * @property {number} weight
 * @property {number} depth
 * @property {Map<string, FlameNode>} children
 * @property {FlameNode} [parent]
 */

/** @param {string[]} kinds @param {string} role */
function pathsOf(kinds, role) {
  return report.findings.filter(({ kind }) => kinds.includes(kind)).flatMap((finding) =>
    finding.related.filter((path) => path.role === role).map((path) => ({ ...path,
      object: role === "path" ? finding.object : path.call })));
}

/** The measures that have anything to show. */
function flameMeasures() {
  const running = report.processes.flatMap(({ state }) => (state && state.paths) || []);
  const live = [...pathsOf(["leak", "live-at-death"], "path"), ...running];
  const atPeak = pathsOf(["growth"], "path");
  const commands = pathsOf(["backlog"], "enqueued");
  /** @param {string} name @param {(ObjectTotal & {stack: Frame[]})[]} paths @param {string} unit */
  const measure = (name, paths, unit) => ({
    name,
    format: (/** @type {number} */ weight) => (unit ? counted(weight, unit) : byteSize(weight)),
    paths: paths.map(({ stack, object, count, bytes }) =>
      ({ stack, leaf: object, weight: unit ? count : bytes || 0 })).filter(({ weight }) => weight > 0),
  });
  return [
    measure("live objects at the end", live, "object"),
    measure("live bytes at the end", live, ""),
    measure("growing objects at their peak", atPeak, "object"),
    measure("a backlog's commands at the peak", commands, "command"),
  ].filter(({ paths }) => paths.length > 0);
}

/** @param {Weighted[]} paths */
function flameTree(paths) {
  /** @type {FlameNode} */
  const root = { name: "all", location: "", weight: 0, depth: 0, children: new Map() };
  for (const { stack, leaf, weight } of paths) {
    const own = stack.filter((frame) => !frame.binding).reverse();
    // Callers join by function; the site keeps its line.
    const steps = own.map((frame, i) => ({
      location: locationOf(frame),
      name: !frame.function ? locationOf(frame) :
        frame.function + (i === own.length - 1 && frame.line ? `:${frame.line}` : ""),
    }));
    let node = root;
    root.weight += weight;
    for (const { name, location } of [...steps, { name: leaf, location: "" }]) {
      const child = node.children.get(name) ||
        { name, location, weight: 0, depth: node.depth + 1, children: new Map(), parent: node };
      node.children.set(name, child);
      child.weight += weight;
      node = child;
    }
  }
  return root;
}

/** @param {FlameNode} top @param {(weight: number) => string} format @param {boolean} focus */
function drawFlame(top, format, focus) {
  const rowHeight = 22;
  const narrowest = 0.004;
  const frames = byId("frames");
  let rows = 0;
  /** @param {FlameNode} node @param {number} left @param {number} width */
  const addFrame = (node, left, width) => {
    const label = `${node.name}: ${format(node.weight)}`;
    const button = element("button", "", label);
    const hue = node.children.size === 0 ? 205 : 8 + (node.name.length * 7) % 40;
    Object.assign(button.style, { left: `${left * 100}%`, width: `${width * 100}%`,
      top: `${node.depth * rowHeight}px`, background: `hsl(${hue} 70% var(--flame))` });
    button.title = node.location ? `${label}, at ${node.location}` : label;
    button.onfocus = button.onmouseenter = () => { byId("frame-detail").textContent = button.title; };
    button.onclick = () => drawFlame(node, format, true);
    frames.append(button);
    rows = Math.max(rows, node.depth + 1);
    if (focus && node === top) button.focus();
  };
  /** @param {FlameNode} node @param {number} left */
  const addWithCallees = (node, left) => {
    addFrame(node, left, node.weight / top.weight);
    for (const child of [...node.children.values()].sort((a, b) => b.weight - a.weight)) {
      if (child.weight / top.weight < narrowest) break;
      addWithCallees(child, left);
      left += child.weight / top.weight;
    }
  };
  /** @param {FlameNode|undefined} node */
  const addCallers = (node) => {
    if (!node) return;
    addCallers(node.parent);
    addFrame(node, 0, 1);
  };
  frames.replaceChildren();
  addCallers(top.parent);
  addWithCallees(top, 0);
  frames.style.height = `${rows * rowHeight}px`;
}

function showFlame() {
  const measures = flameMeasures();
  const chooser = /** @type {HTMLSelectElement} */ (byId("measure"));
  chooser.append(...measures.map(({ name }) => new Option(name)));
  chooser.hidden = measures.length === 0;
  const draw = () => {
    const { paths, format } = measures[chooser.selectedIndex];
    drawFlame(flameTree(paths), format, false);
  };
  chooser.onchange = draw;
  if (measures.length > 0) draw();
  else byId("frames").textContent = "No finding has live objects or a backlog to show.";
}
