// The book that a part of the page shows, and keeping what it reads from that up to date.

import { useContext, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { createContext } from "../vendor/preact.js";
import { Cell } from "./cell.js";
import { isDisconnection, refresh, revision } from "./live.js";
import { request } from "./server.js";

/** A read that took longer is not repeated at once, so a busy book leaves the server most of its time. */
const QUICK_MS = 300;

export const shelf = new Cell(/** @type {Shelf} */ ({ books: [], scope: "admin" }));

export class Book {
  /** @param {string} name Empty for the server's own. */
  constructor(name) {
    this.name = name;
  }

  get facts() {
    return shelf.value.books.find((book) => (this.name ? book.name === this.name : book.current));
  }

  /** The end of a sentence about a change, which names the book if others see that. */
  get mention() {
    return this.facts?.shared ? ` in ${this.facts.name}` : "";
  }

  get mayWrite() {
    return shelf.value.scope !== "read" && !this.facts?.read_only;
  }

  get mayErase() {
    return shelf.value.scope === "admin" && this.mayWrite;
  }

  /** @type {<Reply>(method: string, path: string, given?: object, sending?: Sending) => Promise<Reply>} */
  read(method, path, given, sending) {
    return request(method, path, { book: this.name, ...given }, sending);
  }

  /** @type {Book["read"]} */
  change(method, path, given, sending) {
    return this.read(method, path, given, sending).finally(refresh);
  }
}

export const ownBook = new Book("");
export const InBook = createContext(ownBook);

export function useBook() {
  shelf.use();
  return useContext(InBook);
}

/** @param {string} key */
export function memoryPath(key) {
  return `/api/memories/${encodeURIComponent(key)}`;
}

/**
 * Loads something, and again when `question` or the book changes. Loads never overlap, so fast typing
 * piles up no work. Meanwhile, and while the server is away, the last answer stays.
 * @template Data
 * @param {(book: Book, signal: AbortSignal) => Promise<Data>} load
 * @param {unknown} [question] All that `load` depends on.
 * @returns {Answer<Data>}
 */
export function useLoaded(load, question) {
  const book = useBook();
  const seen = revision.use();
  const asked = JSON.stringify(question);
  const [last, setLast] = useState(/** @type {Loaded<Data> | undefined} */ (undefined));
  const running = useRef(/** @type {AbortController | undefined} */ (undefined));
  const isCurrent = last !== undefined && last.asked === asked;

  async function run() {
    const [started, { signal }] = [performance.now(), (running.current = new AbortController())];
    const failed = (/** @type {unknown} */ error) => (isDisconnection(error) ? { data: last?.data } : { error });
    const outcome = await load(book, signal).then((data) => ({ data }), failed);
    const took = performance.now() - started;
    running.current = undefined;
    setLast({ ...outcome, asked, seen, restsUntil: took > QUICK_MS ? started + 2 * took : 0 });
  }

  useLayoutEffect(() => {
    if (running.current || (isCurrent && last.seen === seen)) return;
    const rest = isCurrent ? last.restsUntil - performance.now() : 0;
    if (rest <= 0) return void run();
    const timer = setTimeout(run, rest);
    return () => clearTimeout(timer);
  }, [asked, seen, last]);
  useLayoutEffect(() => () => running.current?.abort(), []);
  return { data: last?.data, error: last?.error, isCurrent };
}

/**
 * @template Data
 * @param {string} path
 * @param {object} [given]
 * @returns {Answer<Data>}
 */
export function useGet(path, given) {
  return useLoaded((book, signal) => book.read("GET", path, given, { signal }), [path, given]);
}
