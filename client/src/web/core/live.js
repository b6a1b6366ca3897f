// Notices when anything is written, and when the server stops answering.

import { Cell } from "./cell.js";
import { Refusal, request } from "./server.js";

const POLL_EVERY_MS = 1000;
/** The stamp takes the server microseconds, so one that is this late is stuck. */
const PATIENCE_MS = 5000;

/** Grows whenever what is shown may be out of date. */
export const revision = new Cell(0);
export const connection = new Cell(/** @type {"open" | "lost" | "stuck" | "locked"} */ ("open"));

/** @type {string | undefined} */
let known;

export function refresh() {
  revision.set(revision.value + 1);
}

export async function checkServer() {
  try {
    /** @type {{ stamp: string }} */
    const { stamp } = await request("GET", "/api/stamp", {}, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (stamp !== (known ?? stamp)) refresh();
    known = stamp;
    connection.set("open");
  } catch (error) {
    const status = error instanceof Refusal ? error.status : undefined;
    known = "";
    // Each view says for itself why the book cannot be read.
    connection.set(status === undefined ? "stuck" : status === 0 ? "lost" : status === 401 ? "locked" : "open");
  }
}

export async function keepChecking() {
  if (!document.hidden || known === undefined) await checkServer();
  setTimeout(keepChecking, POLL_EVERY_MS);
}

/** @param {unknown} error Whether it is one that {@link connection} tells of, and that ends with it. */
export function isDisconnection(error) {
  const isOne = error instanceof Refusal && [0, 401].includes(error.status);
  if (isOne) known = "";
  return isOne;
}
