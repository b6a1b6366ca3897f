// The links around a memory, drawn as a tree that grows to the right, at any moment of their history.

import { ApiError, call, memoryPath, oneAtATime, withQuery } from "../api.js";
import { box, emptyState, h, heading, render } from "../dom.js";
import { count, failure, moment } from "../format.js";
import { addressOf } from "../navigation.js";

const MOST_NODES = 60;
/** In pixels. On a narrow screen the tree is an outline, with a row for each memory. */
const TREE = { isOutline: false, width: 224, height: 80, column: 352, row: 94 };
const OUTLINE = { isOutline: true, width: 240, height: 72, column: 30, row: 104 };
const LABEL = { width: 102, height: 22 };
const narrow = matchMedia("(width < 44rem)");
const sizes = () => (narrow.matches ? OUTLINE : TREE);

/** @typedef {{ memory: Memory, distance: number, children: Placed[], x: number, y: number }} Placed */

const back = h("a", { className: "button" }, "Back to the memory");
const slider = h("input", { type: "range", ariaLabel: "Time", min: "0", oninput: slide });
const caption = h("output");
const drawing = box("graph");

let centre = "";
/** @type {string[]} The slider's stops: the last moment before any link, each change, and "" for now. */
let stops = [""];
let asOf = "";

/** @type {View} */
export const graphView = {
  element: h(
    "section",
    { className: "wide" },
    heading("Graph", "Slide back to see which links held then. Choose a memory to move to it.", back),
    box("slider", slider, caption),
    drawing,
  ),
  refresh(_, key) {
    if (key !== centre) [centre, asOf] = [key, ""];
    back.href = addressOf("memories", key);
    return load();
  },
};

function slide() {
  asOf = stops[slider.valueAsNumber] ?? "";
  return load();
}

const load = oneAtATime(async () => {
  const [key, time] = [centre, asOf];
  try {
    /** @type {Graph} */
    const graph = await call("GET", withQuery(`${memoryPath(key)}/graph`, { as_of: time, max_chars: 160 }));
    if (key !== centre) return;
    const [first] = graph.moments;
    const before = first ? [new Date(Date.parse(first) - 1000).toISOString()] : [];
    const instant = (/** @type {string} */ stop) => (stop ? Date.parse(stop) : Date.now());
    stops = [...before, ...graph.moments, ""].sort((a, b) => instant(a) - instant(b));
    slider.max = `${stops.length - 1}`;
    slider.value = `${stops.indexOf(asOf)}`;
    caption.value = slider.ariaValueText = `${time ? moment(time) : "Now"} · ${count(graph.links.length, "link")}`;
    render(drawing, [graph.nodes, graph.links, narrow.matches], () => draw(graph));
  } catch (error) {
    if (!(error instanceof ApiError && [400, 404].includes(error.status))) throw error;
    render(drawing, error.message, () => [emptyState("It is not here", failure(error))]);
  }
});

narrow.onchange = () => drawing.isConnected && load();

/** @param {Graph} graph */
function draw({ nodes, links, truncated }) {
  const { isOutline, width, height } = sizes();
  const placed = layOut(nodes.slice(0, MOST_NODES), links);
  const canvas = box("canvas");
  const curves = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  curves.ariaHidden = "true";
  /** @type {Map<Placed, string[]>} */
  const labels = new Map();
  for (const link of links) {
    const [from, to] = [placed.get(link.from), placed.get(link.to)];
    if (!from || !to) continue;
    const [near, far] = from.distance <= to.distance ? [from, to] : [to, from];
    const isBranch = near.children.includes(far);
    curves.append(curve(near, far, isBranch, link.type));
    if (isBranch) labels.set(far, [...(labels.get(far) ?? []), far === to ? `${link.type} →` : `← ${link.type}`]);
  }
  canvas.append(curves);
  for (const node of placed.values()) {
    const { memory, distance, x, y } = node;
    const text = labels.get(node)?.join(", ");
    const edges = isOutline ? [x, y - LABEL.height, width] : [x - LABEL.width, y + height / 2 - LABEL.height, LABEL.width];
    if (text) canvas.append(at(h("span", { className: "edge", title: text }, text), ...edges, LABEL.height));
    const properties = { href: addressOf("graph", memory.content_hash), title: memory.content };
    const card = h("a", { ...properties, className: distance === 0 ? "node centre" : "node" });
    card.append(h("p", { className: "text", dir: "auto" }, memory.content));
    canvas.append(at(card, x, y, width, height));
  }
  const all = [...placed.values()];
  at(canvas, 0, 0, Math.max(...all.map(({ x }) => x)) + width + 36, Math.max(...all.map(({ y }) => y)) + height);
  const isCut = truncated || nodes.length > MOST_NODES;
  return [isCut && box("notice", `Only the nearest ${MOST_NODES} memories are drawn.`), canvas];
}

/**
 * Gives each leaf a row, and puts each other memory level with its first branch, so that the
 * centre stays where it is while time moves.
 * @param {Graph["nodes"]} nodes Nearest first.
 * @param {Link[]} links
 */
function layOut(nodes, links) {
  const { isOutline, column, row } = sizes();
  /** @type {Map<string, Placed>} */
  const placed = new Map();
  for (const { memory, distance } of nodes) {
    const key = memory.content_hash;
    const node = { memory, distance, children: [], x: distance * column, y: 0 };
    const neighbours = links.flatMap(({ from, to }) => (from === key ? [to] : to === key ? [from] : []));
    const parent = neighbours.map((other) => placed.get(other)).find((other) => other?.distance === distance - 1);
    parent?.children.push(node);
    placed.set(key, node);
  }
  let rows = 0;
  const place = (/** @type {Placed} */ node) => {
    node.y = rows * row;
    if (isOutline || node.children.length === 0) rows += 1;
    node.children.forEach(place);
  };
  [...placed.values()].slice(0, 1).forEach(place);
  return placed;
}

/**
 * @param {Placed} near
 * @param {Placed} far
 * @param {boolean} isBranch
 * @param {string} type
 */
function curve(near, far, isBranch, type) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", course(near, far));
  path.classList.toggle("cross", !isBranch);
  path.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "title")).textContent = type;
  return path;
}

/**
 * @param {Placed} near
 * @param {Placed} far
 */
function course(near, far) {
  const { isOutline, width, height } = sizes();
  const [x1, y1, y2] = [near.x + width, near.y + height / 2, far.y + height / 2];
  if (near.x === far.x) return `M${x1},${y1} C${x1 + 44},${y1} ${x1 + 44},${y2} ${x1},${y2}`;
  if (isOutline) return `M${near.x + 14},${y1} V${y2} H${far.x}`;
  // A branch turns early, which leaves a straight end for its label.
  return `M${x1},${y1} C${x1 + 30},${y1} ${x1},${y2} ${x1 + 34},${y2} H${far.x}`;
}

/**
 * @param {HTMLElement} element
 * @param {number[]} edges Left, top, width and height.
 */
function at(element, ...edges) {
  ["left", "top", "width", "height"].forEach((name, index) => element.style.setProperty(name, `${edges[index]}px`));
  return element;
}
