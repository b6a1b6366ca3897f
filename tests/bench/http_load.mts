// 32 clients search and store through `waybook serve`, over REST and MCP, in a new home or a copy of
// one. Then the server is killed, and every acknowledged write must be in the export. From tests/e2e:
//
//   WAYBOOK_PROGRAMS=../../target/release npm run --silent bench:http [SECONDS [HOME]]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";

import { deviceWithModel, Served } from "../e2e/serving.ts";
import { waybook } from "../e2e/support.ts";

const CLIENTS = 32;
const SEARCHES_PER_STORE = 3;
const seconds = Number(process.argv[2] ?? 60);
assert.ok(seconds > 0, "give the duration in seconds");

const words = readFileSync(new URL("everyday.tsv", import.meta.url), "utf8").match(/[a-z]{4,}/g) ?? [];
/** New texts each time, so that no cache answers for the model. */
const phrase = (length: number): string =>
  Array.from({ length }, () => words[Math.floor(Math.random() * words.length)]).join(" ");

const device = deviceWithModel();
if (process.argv[3]) cpSync(process.argv[3], device.home, { recursive: true });
const served = await Served.start({ after: () => undefined }, device);
process.on("exit", () => served.process.kill("SIGKILL"));

async function tool(name: string, args: object): Promise<void> {
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
  const { result } = await served.call("POST", "/mcp", request);
  assert.equal(result.isError, false, result.content[0].text);
}

const rest = {
  search: (query: string) => served.call("POST", "/api/search", { query }),
  store: async (content: string) => assert.ok((await served.call("POST", "/api/memories", { content })).success),
};
const mcp = {
  search: (query: string) => tool("memory_search", { query }),
  store: (content: string) => tool("memory_store", { content }),
};

const latencies = { search: [] as number[], store: [] as number[] };
const acknowledged: string[] = [];
const errors: unknown[] = [];

async function client(number: number, deadline: number): Promise<void> {
  const calls = number % 2 === 0 ? rest : mcp;
  for (let turn = number; performance.now() < deadline; turn += 1) {
    const kind = turn % (SEARCHES_PER_STORE + 1) === 0 ? "store" : "search";
    const text = kind === "store" ? `${phrase(14)} (${number}-${turn})` : phrase(5);
    const started = performance.now();
    try {
      await calls[kind](text);
      latencies[kind].push(performance.now() - started);
      if (kind === "store") acknowledged.push(text);
    } catch (error) {
      errors.push(error);
    }
  }
}

// This waits for the model to load.
await rest.search(phrase(5));
const deadline = performance.now() + seconds * 1000;
await Promise.all(Array.from({ length: CLIENTS }, (_, number) => client(number, deadline)));
if (served.process.kill("SIGKILL")) await once(served.process, "exit");

const exported = execFileSync(waybook, ["export"], { env: device.env, encoding: "utf8", maxBuffer: Infinity });
const kept = new Set(exported.trim().split("\n").map((line) => JSON.parse(line).content));
const lost = acknowledged.filter((content) => !kept.has(content)).length;

const spread = (times: number[]): object => {
  const [p50, p99] = [0.5, 0.99].map((share) => times.sort((a, b) => a - b)[Math.floor(times.length * share)]);
  return { calls: times.length, p50: p50?.toFixed(1), p99: p99?.toFixed(1) };
};
const { search, store } = latencies;
const figures = { search: spread(search), store: spread(store), all: spread([...search, ...store]) };
console.log(JSON.stringify({ ...figures, errors: errors.map(String).slice(0, 3), lost }));
process.exitCode = errors.length + lost > 0 ? 1 : 0;
