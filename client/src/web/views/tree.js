// Draws a graph as a tree that grows to the right, or on a narrow screen as an outline.

import { addressWith } from "../core/address.js";
import { Cell } from "../core/cell.js";
import { box, notice, paragraph } from "../parts/elements.js";
import { h } from "../vendor/preact.js";

const MOST_NODES = 60;
/** In pixels. */
const TREE = { isOutline: false, width: 224, height: 80, column: 352, row: 94 };
const OUTLINE = { isOutline: true, width: 240, height: 72, column: 30, row: 104 };
const LABEL = { width: 102, height: 22 };

const narrow = matchMedia("(width < 44rem)");
const layout = new Cell(narrow.matches ? OUTLINE : TREE);
narrow.onchange = () => layout.set(narrow.matches ? OUTLINE : TREE);

/** @typedef {{ memory: Memory, distance: number, children: Placed[], labels: string[], x: number, y: number }} Placed */

/** @type {(left: number, top: number, width: number, height: number) => Record<string, string>} */
const at = (left, top, width, height) => ({
  left: `${left}px`,
  top: `${top}px`,
  width: `${width}px`,
  height: `${height}px`,
});

/** @param {{ graph: Graph }} props */
export function Tree({ graph: { nodes, links, truncated } }) {
  const { width, height } = layout.use();
  const placed = layOut(nodes.slice(0, MOST_NODES), links);
  const curves = links.map((link) => {
    const [from, to] = [placed.get(link.from), placed.get(link.to)];
    if (!from || !to) return null;
    const [near, far] = from.distance <= to.distance ? [from, to] : [to, from];
    const isBranch = near.children.includes(far);
    if (isBranch) far.labels.push(far === to ? `${link.type} →` : `← ${link.type}`);
    return h("path", { d: course(near, far), class: isBranch ? "" : "cross" }, h("title", null, link.type));
  });
  const all = [...placed.values()];
  const style = at(0, 0, Math.max(...all.map(({ x }) => x)) + width + 36, Math.max(...all.map(({ y }) => y)) + height);
  return box(
    "graph",
    (truncated || nodes.length > MOST_NODES) && notice(`Only the nearest ${MOST_NODES} memories are drawn.`),
    h("div", { class: "canvas", style }, h("svg", { "aria-hidden": true }, curves), all.flatMap(node)),
  );
}

/** @param {Placed} node */
function node({ memory: { content_hash: key, content }, distance, labels, x, y }) {
  const [{ isOutline, width, height }, label] = [layout.value, labels.join(", ")];
  const style = isOutline
    ? at(x, y - LABEL.height, width, LABEL.height)
    : at(x - LABEL.width, y + height / 2 - LABEL.height, LABEL.width, LABEL.height);
  const card = {
    key,
    class: distance === 0 ? "node centre" : "node",
    href: addressWith({ key }),
    title: content,
    style: at(x, y, width, height),
  };
  return [
    label && h("span", { key: `to ${key}`, class: "edge", title: label, style }, label),
    h("a", card, paragraph("text", content)),
  ];
}

/**
 * Gives each leaf a row, and puts each other memory level with its first branch, so that the
 * centre stays where it is while time moves.
 * @param {Graph["nodes"]} nodes Nearest first.
 * @param {Link[]} links
 */
function layOut(nodes, links) {
  const { isOutline, column, row } = layout.value;
  /** @type {Map<string, Placed>} */
  const placed = new Map();
  for (const { memory, distance } of nodes) {
    const key = memory.content_hash;
    const node = { memory, distance, children: [], labels: [], x: distance * column, y: 0 };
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

/** @type {(near: Placed, far: Placed) => string} */
function course(near, far) {
  const { isOutline, width, height } = layout.value;
  const [x1, y1, y2] = [near.x + width, near.y + height / 2, far.y + height / 2];
  if (near.x === far.x) return `M${x1},${y1} C${x1 + 44},${y1} ${x1 + 44},${y2} ${x1},${y2}`;
  if (isOutline) return `M${near.x + 14},${y1} V${y2} H${far.x}`;
  // A branch turns early, which leaves a straight end for its label.
  return `M${x1},${y1} C${x1 + 30},${y1} ${x1},${y2} ${x1 + 34},${y2} H${far.x}`;
}
