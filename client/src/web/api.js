// Calls to the server. The key is sent as a header, and kept where only this origin can read it.

const KEY_ITEM = "waybook-key";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server was not reached.
   * @param {{ detail?: string, remedy?: string }} refusal
   */
  constructor(status, { detail = `the server answered ${status}`, remedy }) {
    super(remedy ? `${detail}; ${remedy}` : detail);
    this.status = status;
  }
}

/** @param {string} key */
export function keepKey(key) {
  // A header cannot carry anything else, and no key has it.
  localStorage.setItem(KEY_ITEM, key.trim().replace(/[^ -~]/g, "?"));
}

/** @param {string} key */
export function memoryPath(key) {
  return `/api/memories/${encodeURIComponent(key)}`;
}

/**
 * @param {string} path
 * @param {Record<string, string | number | boolean | string[] | undefined>} query
 */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const text = (/** @type {unknown} */ value) => (Array.isArray(value) ? JSON.stringify(value) : String(value));
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, text(value)]))}`;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object | undefined} body
 * @param {{ accept?: string, signal?: AbortSignal }} [options]
 */
async function request(method, path, body, { accept = "application/json", signal } = {}) {
  const isFile = body instanceof Blob;
  const headers = {
    Accept: accept,
    "Content-Type": isFile ? "application/octet-stream" : "application/json",
    "X-API-Key": localStorage.getItem(KEY_ITEM) ?? "",
  };
  const sent = fetch(path, { method, headers, signal, body: isFile ? body : body && JSON.stringify(body) });
  const response = await sent.catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, { detail: "the server cannot be reached" });
  });
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response;
}

/**
 * @template Reply
 * @param {"GET" | "POST" | "PUT" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export async function call(method, path, body) {
  return (await request(method, path, body)).json();
}

/**
 * Posts a long call, and hears its progress. Aborting it stops the work on the server.
 * @template Reply
 * @param {string} path
 * @param {object} body
 * @param {{ onStep: (step: Step) => void, signal: AbortSignal }} watcher
 * @returns {Promise<Reply>}
 */
export async function callWithProgress(path, body, { onStep, signal }) {
  const response = await request("POST", path, body, { accept: "application/x-ndjson", signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.map((text) => JSON.parse(text))) {
      if ("result" in line) return line.result;
      if ("detail" in line) throw new ApiError(response.status, line);
      onStep(line);
    }
  }
  throw new ApiError(0, { detail: "the server stopped before it had finished" });
}

/**
 * Runs a job one at a time. Requests that come meanwhile become one more run, so the last word is
 * always the newest, and fast typing piles up no work.
 * @param {() => Promise<void>} job
 */
export function oneAtATime(job) {
  let running = Promise.resolve();
  /** @type {Promise<void> | null} */
  let waiting = null;
  const start = () => {
    waiting = null;
    return job();
  };
  return () => (waiting ??= running = running.then(start, start));
}
