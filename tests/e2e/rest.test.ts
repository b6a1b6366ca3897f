import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { deviceWithModel, deviceWithoutModel, importInto, Served } from "./serving.ts";
import { scratchFolder } from "./support.ts";

const beagle = "Our beagle gets sick in cars";

test("the routes of mcp-memory-service answer in its shapes", async (t) => {
  const served = await Served.start(t, deviceWithModel());
  const fields = { tags: ["pets", "travel"], memory_type: null, metadata: { age: 4 }, client_hostname: "laptop" };
  const stored = await served.call("POST", "/api/memories", { content: beagle, ...fields });
  const [key, path] = [stored.content_hash, `/api/memories/${stored.content_hash}`];
  assert.deepEqual([stored.success, stored.memory.metadata], [true, { age: 4, client_hostname: "laptop" }]);
  assert.equal((await served.call("POST", "/api/memories", { content: beagle })).success, false);
  await served.store("Invoices are due on Friday", { tags: "work,travel" });

  const { storage } = await served.call("GET", "/api/health/detailed");
  assert.deepEqual([storage.total_memories, storage.unique_tags], [2, 3]);
  assert.deepEqual((await served.call("GET", "/api/tags")).tags[0], { tag: "travel", count: 2 });
  const page = await served.call("GET", "/api/memories?page=2&page_size=1&tag=travel");
  assert.deepEqual([page.memories[0].content, page.total, page.has_more], [beagle, 2, false]);

  const query = "which pet has travel nausea?";
  const [best, other] = (await served.call("POST", "/api/search", { query, quality_boost: true })).results;
  assert.equal(best.memory.content_hash, key);
  assert.ok(Math.abs(best.similarity_score - (1 + best.parts.similarity) / 2) < 1e-6);
  const found = async (route: string, body: object): Promise<number> =>
    (await served.call("POST", `/api/search${route}`, body)).total_found;
  assert.equal(await found("", { query, similarity_threshold: (best.similarity_score + other.similarity_score) / 2 }), 1);
  assert.equal(await found("/by-tag", { tags: ["pets", "travel"] }), 2);
  assert.equal(await found("/by-tag", { tags: ["pets", "travel"], match_all: true }), 1);
  assert.equal(await found("/by-tag", { tags: ["pets"], time_filter: "March 2020" }), 0);
  assert.equal(await found("/by-time", { query: "last-2-weeks" }), 2);
  assert.equal(await found("/by-time", { query: "last-2-weeks", semantic_query: "dog", n_results: 1 }), 1);
  await found("/by-time", { query: "last-week" });

  assert.equal((await served.call("POST", `/api/quality/memories/${key}/rate`, { rating: 1 })).new_quality_score, 0.9);
  assert.equal((await served.call("POST", `/api/quality/memories/${key}/evaluate`, {})).quality_score, 0.9);
  const { memory } = await served.call("PUT", path, { tags: ["dog"], remove_metadata: ["age"] });
  assert.deepEqual([memory.tags, memory.metadata.age, memory.metadata.content_hash], [["dog"], undefined, undefined]);
  await served.call("DELETE", path);
  assert.match((await served.call("GET", path, undefined, 404)).detail, /deleted/);
  await served.call("PUT", path, { deleted: false });
  assert.equal((await served.call("GET", path.slice(0, -50))).content, beagle);
});

test("a search that only browses is no use of a memory", async (t) => {
  const device = deviceWithoutModel();
  importInto(device, [{ content: beagle, created_at: 1.6e9 }]);
  const served = await Served.start(t, device);
  const stale = async (): Promise<number> => {
    const params = { name: "memory_list", arguments: { stale_days: 30 } };
    const { result } = await served.call("POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params });
    return JSON.parse(result.content[0].text).total;
  };
  await served.call("POST", "/api/search", { query: "beagle", counts_as_use: false });
  assert.equal(await stale(), 1);
  await served.call("POST", "/api/search", { query: "beagle" });
  assert.equal(await stale(), 0);
});

test("the timeline counts months in the user's zone, and the stamp follows other processes", async (t) => {
  const device = deviceWithoutModel();
  device.env.TZ = "JST-9";
  const times = ["2024-01-31T14:59:00Z", "2024-01-31T15:00:00Z", "2024-02-10T00:00:00Z"];
  importInto(device, times.map((time) => ({ content: time, created_at: Date.parse(time) / 1000 })));
  const served = await Served.start(t, device);
  const { months } = await served.call("GET", "/api/timeline");
  assert.deepEqual(months, [{ month: "2024-02", count: 2 }, { month: "2024-01", count: 1 }]);

  const keys = [await served.store("one"), await served.store("two")];
  for (const command of [["add", "three"], ["link", ...keys], ["unlink", ...keys]]) {
    const before = await served.call("GET", "/api/stamp");
    device.run(...command);
    assert.notDeepEqual(await served.call("GET", "/api/stamp"), before, command[0]);
  }
});

test("bad input is refused with its cause", async (t) => {
  const served = await Served.start(t, deviceWithoutModel());
  const cases: [string, string, unknown, number, RegExp][] = [
    ["POST", "/api/memories", { content: " " }, 400, /^content:/],
    ["POST", "/api/memories", [beagle], 400, /JSON object/],
    ["POST", "/api/memories", { content: "x".repeat(2 ** 20 + 1) }, 413, /1 MiB/],
    ["POST", "/api/search", { query: "x", n_results: 0 }, 400, /^n_results:/],
    ["POST", "/api/search", { query: "x", colour: "red" }, 400, /^colour: it is not supported/],
    ["POST", "/api/search/by-time", { query: "whenever" }, 400, /not understood/],
    ["POST", "/api/search/by-tag", { tags: [] }, 400, /^tags:/],
    ["POST", "/api/erase", {}, 400, /^content_hashes:/],
    ["POST", "/api/sync", undefined, 409, /not set up/],
    ["GET", "/api/memories/%ff", undefined, 400, /UTF-8/],
    ["GET", "/api/memories/unknown", undefined, 404, /not found/],
    ["GET", "/api/unknown", undefined, 404, /no such route/],
  ];
  for (const [method, path, body, status, detail] of cases) {
    assert.match((await served.call(method, path, body, status)).detail, detail);
  }
  const headers = { "X-API-Key": served.key };
  assert.match((await served.send("POST", "/api/memories", headers, "{")).text, /not JSON/);
  for (const [path, mebibytes] of [["/api/memories", 8], ["/mcp", 8], ["/api/ingest?name=a.txt", 100]] as const) {
    const announced = { ...headers, "Content-Length": `${mebibytes * 2 ** 20 + 1}`, Connection: "close" };
    assert.equal((await served.send("POST", path, announced)).status, 413, path);
  }
});

test("an upload is filed under its name, and reports its progress", async (t) => {
  const served = await Served.start(t, deviceWithModel());
  const upload = async (name: string, body: string | Buffer): Promise<string[]> => {
    const headers = { "X-API-Key": served.key, Accept: "application/x-ndjson" };
    return (await served.send("POST", `/api/ingest?name=${name}`, headers, body)).text.trim().split("\n");
  };
  const lines = await upload("pets.md", `# Pets\n\n${beagle}`);
  assert.ok(JSON.parse(lines[0] ?? "").task);
  assert.equal(JSON.parse(lines.at(-1) ?? "").result.chunks.stored, 1);
  await upload("pets.md", "# Pets\n\nThe cat sleeps on the router");
  const { memories } = await served.call("GET", "/api/memories");
  assert.deepEqual([memories.length, memories[0].metadata.source_file], [1, "uploads/pets.md"]);
  assert.match(JSON.parse((await upload("broken.pdf", Buffer.from([0, 1, 2]))).at(-1) ?? "").detail, /^broken\.pdf: /);
});

test("schemathesis finds no server error, and no reply that the OpenAPI document does not describe", async (t) => {
  const served = await Served.start(t, deviceWithoutModel());
  await served.store(beagle, { tags: ["pets"] });
  const program = process.env.SCHEMATHESIS ?? fileURLToPath(new URL("../../target/test-venv/bin/schemathesis", import.meta.url));
  const flags = [
    ["--header", `X-API-Key: ${served.key}`],
    ["--checks", "not_a_server_error,response_schema_conformance"],
    ["--max-examples", process.env.SCHEMATHESIS_EXAMPLES ?? "20", "--seed", "1"],
    ["--suppress-health-check", "all"],
  ].flat();
  const run = promisify(execFile)(program, ["run", `${served.url}/openapi.json`, ...flags], { cwd: scratchFolder() });
  const { stdout } = await run.catch((error) => assert.fail(`${error.message}\n${error.stdout}`));
  assert.match(stdout, /\d+ generated, \d+ passed/);
  t.diagnostic(/\d+ generated.*/.exec(stdout)?.[0] ?? "");
});
