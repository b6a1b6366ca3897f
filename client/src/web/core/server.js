// Requests to the server. The key is sent as a header, and kept where only this origin can read it.

const KEY_ITEM = "waybook-key";
const LINES = "application/x-ndjson";

export class Refusal extends Error {
  /**
   * @param {number} status 0 if the server was not reached.
   * @param {{ detail?: string, remedy?: string }} [reasons]
   */
  constructor(status, { detail = "", remedy = "" } = {}) {
    super(detail);
    this.status = status;
    this.remedy = remedy;
  }
}

/** @param {string} key */
export function keepKey(key) {
  // A header cannot carry anything else, and no key has it.
  localStorage.setItem(
    KEY_ITEM,
    key
      .replace(/.*#key=/, "")
      .trim()
      .replace(/[^ -~]/g, "?"),
  );
}

/**
 * @template Reply
 * @param {string} method
 * @param {string} path
 * @param {object} [given] The arguments.
 * @param {Sending} [sending] Aborting a call whose steps are heard stops the work on the server.
 * @returns {Promise<Reply>}
 */
export async function request(method, path, given = {}, { file, signal, onStep } = {}) {
  const isInQuery = file || ["GET", "DELETE"].includes(method);
  const headers = { Accept: onStep ? LINES : "application/json", "X-API-Key": localStorage.getItem(KEY_ITEM) ?? "" };
  const body = isInQuery ? file : JSON.stringify(given);
  try {
    const response = await fetch(isInQuery ? `${path}?${asQuery(given)}` : path, { method, headers, body, signal });
    if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
    return await (onStep ? lastLine(response, onStep) : response.json());
  } catch (error) {
    throw error instanceof Refusal ? error : (signal?.reason ?? new Refusal(0));
  }
}

/** @param {object} given */
function asQuery(given) {
  const set = Object.entries(given).filter(([, value]) => value !== undefined && value !== "");
  return new URLSearchParams(set.map(([name, value]) => [name, Array.isArray(value) ? JSON.stringify(value) : value]));
}

/**
 * @param {Response} response
 * @param {(step: Step) => void} onStep
 */
async function lastLine(response, onStep) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.map((text) => JSON.parse(text))) {
      if ("result" in line) return line.result;
      if ("detail" in line) throw new Refusal(response.status, line);
      onStep(line);
    }
  }
  throw new Refusal(0);
}
