import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { deviceWithModel, deviceWithoutModel, Served } from "./serving.ts";
import { call, scratchFolder } from "./support.ts";

test("the official SDK stores, finds and hears progress", async (t) => {
  const served = await Served.start(t, deviceWithModel());
  const requestInit = { headers: { Authorization: `Bearer ${served.key}` } };
  const client = new Client({ name: "tests", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${served.url}/mcp`), { requestInit }));
  t.after(() => client.close());

  assert.equal(client.getServerVersion()?.name, "waybook");
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "memory_search"));
  await call(client, "memory_store", { content: "Our beagle gets sick in cars" });
  await call(client, "memory_store", { content: "Invoices are due on Friday" });
  assert.match(await call(client, "memory_search", { query: "which pet has nausea?" }), /\n1\. Our beagle/);

  let reports = 0;
  const request = { name: "memory_consolidate", arguments: { action: "run", dry_run: true } };
  const result = await client.callTool(request, undefined, { onprogress: () => (reports += 1) });
  assert.ok(!result.isError && reports > 0);
});

test("a hook's bare call needs no handshake and no Accept header, and may use an old name", async (t) => {
  const served = await Served.start(t, deviceWithoutModel());
  const bare = async (name: string, args: object): Promise<string> => {
    const request = { jsonrpc: "2.0", id: 7, method: "tools/call", params: { name, arguments: args } };
    const { id, result } = await served.call("POST", "/mcp", request);
    assert.deepEqual([id, result.isError], [7, false]);
    return result.content[0].text;
  };
  assert.match(await bare("store_memory", { content: "The ferry leaves at six", metadata: { type: null } }), /stored/);
  assert.match(await bare("retrieve_memory", { query: "ferry", n_results: 5 }), /leaves at six/);
  assert.match(await bare("recall_memory", { query: "ferry" }), /leaves at six/);
  assert.match(await bare("check_database_health", {}), /"total_memories": 1/);
});

// The suite's other scenarios need its own example tools, sessions, or features that Waybook does not
// announce. Its releases after 0.1.13 need Node.js 22.
const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

test("the conformance scenarios that apply to any server pass", async (t) => {
  const served = await Served.start(t, deviceWithoutModel(), "--anonymous");
  const program = fileURLToPath(new URL("node_modules/.bin/conformance", import.meta.url));
  for (const scenario of SCENARIOS) {
    const flags = ["server", "--url", `${served.url}/mcp`, "--scenario", scenario];
    const run = promisify(execFile)(program, flags, { cwd: scratchFolder() });
    const { stdout } = await run.catch((error) => assert.fail(`${error.message}\n${error.stdout}`));
    assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed/, scenario);
  }
});
