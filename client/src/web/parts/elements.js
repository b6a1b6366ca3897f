// The smallest shared pieces. Nothing here, or anywhere, parses markup.

import { failure } from "../core/failure.js";
import { Fragment, h } from "../vendor/preact.js";

/** @type {(className: string, ...children: Children[]) => Children} */
export const box = (className, ...children) => h("div", { class: className }, ...children);

/** @type {(className: string, ...children: Children[]) => Children} */
export const span = (className, ...children) => h("span", { class: className }, ...children);

/** @type {(className: string, ...children: Children[]) => Children} A user's text may run from the right. */
export const paragraph = (className, ...children) => h("p", { class: className, dir: "auto" }, ...children);

/** @type {(href: string, ...children: Children[]) => Children} */
export const link = (href, ...children) => h("a", { href }, ...children);

/** @type {(title: Children, ...children: Children[]) => Children} */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", null, title), ...children);

/** @type {(title: string, ...children: Children[]) => Children} */
export const emptyState = (title, ...children) => box("empty", h("h2", null, title), h("p", null, ...children));

/** @type {(text: string, className?: string) => Children} */
export const notice = (text, className = "") => paragraph(`notice ${className}`, withCode(text));

/** @type {(error: unknown) => Children} */
export const problem = (error) => h("p", { class: "notice urgent", role: "alert" }, withCode(failure(error)));

/**
 * A view's title and what it is for, with its buttons.
 * @type {(title: string, purpose: string, ...buttons: Children[]) => Children}
 */
export function heading(title, purpose, ...buttons) {
  return h("header", { class: "heading" }, box("", h("h1", null, title), h("p", null, purpose)), ...buttons);
}

/** @param {[string, Children][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const row = (/** @type {[string, Children]} */ [name, value]) =>
    h(Fragment, { key: name }, h("dt", null, name), h("dd", null, value));
  return h("dl", { class: "facts" }, pairs.filter(([, value]) => value).map(row));
}

/** @param {string} text What stands in backticks is shown as code. */
export function withCode(text) {
  // Splitting by a group puts the matches at the odd places.
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 === 1 ? h("code", null, piece) : piece));
}

/** @param {string} text As agents write it, with blocks of code, headings and bold words. The rest stays as it is. */
export function prose(text) {
  const bold = (/** @type {string} */ piece) =>
    piece
      .split(/^#{1,6} (.+)$|\*\*(\S[^*\n]*)\*\*/m)
      .map((part = "", index) => (index % 3 > 0 && part ? h("strong", null, withCode(part)) : withCode(part)));
  const pieces = text.split(/^```.*\n([^]*?)\n```$/m).map((piece, index) => {
    return index % 2 === 1 ? h("pre", null, piece) : piece.trim() && paragraph("content", bold(piece.trim()));
  });
  return box("prose", pieces);
}

/**
 * @template Data
 * @param {Answer<Data>} answer
 * @param {(data: Data) => Children} show
 */
export function whenLoaded({ data, error }, show) {
  return error ? problem(error) : data === undefined ? paragraph("loading", "Loading…") : show(data);
}
