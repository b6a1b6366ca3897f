// 32 clients search and store through `waybook serve`, over REST and MCP, in a new home. Then the
// server is killed, and every acknowledged write must be in the export. From tests/e2e:
//
//   WAYBOOK_PROGRAMS=../../target/release npm run --silent bench:http [SECONDS]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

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
await served.call("GET", "/api/health/detailed");
const deadline = performance.now() + seconds * 1000;
await Promise.all(Array.from({ length: CLIENTS }, (_, number) => client(number, deadline)));
if (served.process.kill("SIGKILL")) await once(served.process, "exit");

const exported = execFileSync(waybook, ["export"], { env: device.env, encoding: "utf8", maxBuffer: Infinity });
const kept = new Set(exported.trim().split("\n").map((line) => JSON.parse(line).content));
const lost = acknowledged.filter((content) => !kept.has(content)).length;

for (const [kind, times] of Object.entries(latencies)) {
  times.sort((a, b) => a - b);
  const [p50, p99] = [0.5, 0.99].map((share) => times[Math.floor(times.length * share)]?.toFixed(1));
  console.log(`${kind}: ${times.length} calls, ${(times.length / seconds).toFixed(0)}/s, p50 ${p50} ms, p99 ${p99} ms`);
}
console.log(`${CLIENTS} clients for ${seconds} s: ${errors.length} errors, ${lost} lost writes`, ...errors.slice(0, 3));
process.exitCode = errors.length + lost > 0 ? 1 : 0;
