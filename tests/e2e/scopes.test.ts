// Every route and tool, tried with a key of each scope.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { add, json } from "./devices.ts";
import { deviceWithoutModel, type Json, type Reply, Served } from "./serving.ts";
import { type Device, scratchFolder } from "./support.ts";

const SCOPES = ["read", "write", "admin"] as const;
type Scope = (typeof SCOPES)[number];

/** `ONE` and `OTHER` stand for the keys of two memories. */
const ROUTES: Record<string, [Scope, object?]> = {
  getLiveness: ["read"],
  getHealth: ["read"],
  getOverview: ["read"],
  getStamp: ["read"],
  listTags: ["read"],
  storeMemory: ["write", { content: "New" }],
  listMemories: ["read"],
  getTimeline: ["read"],
  getMemory: ["read"],
  updateMemory: ["write", { add_tags: ["new"] }],
  deleteMemory: ["write"],
  eraseMemories: ["admin", { content_hashes: ["ONE"] }],
  search: ["read", { query: "ferry" }],
  searchByTag: ["read", { tags: ["sea"] }],
  searchByTime: ["read", { query: "today" }],
  rateMemory: ["write", { rating: 1 }],
  getQuality: ["read"],
  listVersions: ["read"],
  listConflicts: ["read"],
  getGraph: ["read"],
  createLink: ["write", { from: "ONE", to: "OTHER" }],
  endLink: ["write"],
  getSyncStatus: ["read"],
  sync: ["write"],
  getInvite: ["admin"],
  getConsolidationStatus: ["read"],
  consolidate: ["write", { plan: "daily" }],
  undoConsolidation: ["write"],
  ingestFile: ["write", {}],
  renameTag: ["write", { from: "untagged", to: "sea" }],
  listProjects: ["read"],
  renameProject: ["write", { from: "shop", to: "store" }],
  listHashes: ["read"],
  updateMemories: ["write", { content_hashes: ["ONE"], archived: true }],
  revertMemory: ["write"],
  listDoubts: ["read"],
  settle: ["write", { content_hashes: ["ONE", "OTHER"] }],
  listBooks: ["read"],
  joinBook: ["admin", { invite: "none" }],
  share: ["write", { content_hashes: ["ONE"], to: "team" }],
  listKeys: ["admin"],
  createKey: ["admin", { name: "new", scope: "read" }],
  revokeKey: ["admin", { name: "new" }],
  listRuns: ["read"],
  listChats: ["read"],
  getChat: ["read"],
  forgetChat: ["admin"],
  listDocuments: ["read"],
  getDocument: ["read"],
  setDocument: ["write", { name: "a.txt" }],
};

const file = join(scratchFolder(), "note.md");
writeFileSync(file, "A file on the server's disk");
const ends = { target_backend: "sqlite", target_config: { path: join(scratchFolder(), "copy.db") } };

/** A tool with actions has a row for each. */
const TOOLS: [string, Scope, Record<string, unknown>][] = [
  ["memory_store", "write", { content: "New" }],
  ["memory_search", "read", { query: "ferry" }],
  ["memory_list", "read", {}],
  ["memory_update", "write", { content_hash: "ONE", updates: { add_tags: ["new"] } }],
  ["memory_delete", "write", { content_hash: "ONE" }],
  ["memory_graph", "read", { action: "connected", hash: "ONE" }],
  ["memory_graph", "read", { action: "subgraph", hash: "ONE" }],
  ["memory_graph", "read", { action: "path", hash1: "ONE", hash2: "OTHER" }],
  ["memory_graph", "write", { action: "link", hash1: "ONE", hash2: "OTHER" }],
  ["memory_graph", "write", { action: "unlink", hash1: "ONE", hash2: "OTHER" }],
  ["memory_health", "read", {}],
  ["memory_stats", "read", {}],
  ["memory_consolidate", "write", { action: "run" }],
  ["memory_consolidate", "write", { action: "retain" }],
  ["memory_consolidate", "write", { action: "undo" }],
  ["memory_consolidate", "write", { action: "pause" }],
  ["memory_consolidate", "write", { action: "resume" }],
  ["memory_consolidate", "read", { action: "status" }],
  ["memory_consolidate", "read", { action: "scheduler" }],
  ["memory_consolidate", "read", { action: "recommend" }],
  ["memory_cleanup", "write", {}],
  ["memory_ingest", "admin", { file_path: file }],
  ["memory_quality", "write", { action: "rate", content_hash: "ONE", rating: 1 }],
  ["memory_quality", "read", { action: "get", content_hash: "ONE" }],
  ["memory_quality", "read", { action: "analyze" }],
  ["migrate_database", "admin", ends],
  ["validate_migration", "admin", { source_backend: "sqlite", ...ends }],
  ["query_as_of", "read", { memory_id: "ONE", as_of: "2026-01-01" }],
  ["get_relationship_history", "read", { memory_id: "ONE" }],
  ["what_changed", "read", { since: "2026-01-01" }],
];

const includes = (scope: Scope, needed: Scope): boolean => SCOPES.indexOf(scope) >= SCOPES.indexOf(needed);
const keyOf = (device: Device, scope: Scope, name: string = scope): string =>
  device.run("keys", "create", name, "--scope", scope).trim();
const toolCall = (name: string, args: object): string =>
  JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });

/** A key that is refused must have changed nothing. */
async function tryScopes(device: Device, needed: Scope, what: string, send: (scope: Scope) => Promise<Reply>): Promise<void> {
  const before = device.run("export");
  for (const scope of SCOPES) {
    const isAllowed = includes(scope, needed);
    const reply = await send(scope);
    assert.equal([401, 403].includes(reply.status) ? reply.status : 0, isAllowed ? 0 : 403, `${what} with ${scope}: ${reply.text}`);
    assert.ok(!/is required|not supported/.test(reply.text), `${what} did not get to run: ${reply.text}`);
    if (!isAllowed || needed === "read") assert.equal(device.run("export"), before, `${what} with ${scope}`);
  }
}

for (const book of [undefined, "team"]) {
  test(`every route and tool needs its scope, in ${book ? "a shared" : "the private"} book`, async (t) => {
    const device = deviceWithoutModel();
    device.run("books", "create", "team", "--shared");
    const keys = Object.fromEntries(SCOPES.map((scope) => [scope, { "X-API-Key": keyOf(device, scope) }]));
    const served = await Served.start(t, device, "--profile", "admin");
    if (book) device.env.WAYBOOK_BOOK = book;
    let count = 0;
    const withMemories = (text: string): string => {
      const [one, other] = [add(device, `The ferry ${++count}`), add(device, `The gate ${count}`)];
      return text.replaceAll(/ONE|\{\w+\}/g, one).replaceAll("OTHER", other);
    };

    const { paths } = await served.call("GET", "/openapi.json");
    const routes = Object.entries<Json>(paths).flatMap(([path, methods]) =>
      Object.entries<Json>(methods).map(([method, { operationId }]) => ({ path, method, id: operationId })),
    );
    assert.deepEqual(routes.map((it) => it.id).sort(), Object.keys(ROUTES).sort());
    for (const { path, method, id } of routes) {
      const [needed, body] = ROUTES[id] ?? assert.fail();
      const query = new URLSearchParams({ ...(book && { book }), ...(["ingestFile", "getDocument"].includes(id) && { name: "a.txt" }) });
      const [address, sent] = JSON.parse(withMemories(JSON.stringify([`${path}?${query}`, body])));
      await tryScopes(device, needed, id, (scope) => served.send(method, address, keys[scope], sent ? JSON.stringify(sent) : undefined));
    }

    const listing = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
    const toolsFor = async (scope: Scope): Promise<Json[]> => JSON.parse((await served.send("POST", "/mcp", keys[scope], listing)).text).result.tools;
    for (const scope of SCOPES) {
      const usable = TOOLS.filter(([, needed]) => includes(scope, needed)).map(([name]) => name);
      assert.deepEqual(new Set((await toolsFor(scope)).map((it) => it.name)), new Set(usable));
    }
    const offered = (await toolsFor("admin")).flatMap((it: Json) => (it.inputSchema.properties.action?.enum ?? [undefined]).map((action: string) => `${it.name} ${action}`));
    assert.deepEqual(offered.sort(), TOOLS.map(([name, , args]) => `${name} ${args.action}`).sort());
    for (const [name, needed, args] of TOOLS) {
      const request = withMemories(toolCall(name, { ...args, book }));
      await tryScopes(device, needed, `${name} ${args.action}`, (scope) => served.send("POST", "/mcp", keys[scope], request));
    }
  });
}

test("a key is kept as a hash, counts at once, and is refused once it is revoked", async (t) => {
  const device = deviceWithoutModel();
  const served = await Served.start(t, device);
  const key = keyOf(device, "read", "dashboard");
  const status = async (): Promise<number> => (await served.send("GET", "/api/tags", { Authorization: `Bearer ${key}` })).status;
  assert.equal(await status(), 200);
  assert.ok(!device.holds(key.slice(4)));
  const streamed = { "X-API-Key": key, Accept: "application/x-ndjson" };
  assert.equal((await served.send("POST", "/api/memories", streamed, '{"content": "New"}')).status, 403);
  assert.deepEqual(json(device, "keys", "list").keys.map((it: Json) => [it.name, it.scope]), [["dashboard", "read"]]);
  assert.throws(() => keyOf(device, "admin", "dashboard"), /exists/);

  device.run("keys", "revoke", "dashboard");
  assert.equal(await status(), 401);
  writeFileSync(join(device.home, "keys.json"), '{"version": 9}');
  assert.equal(await status(), 500);
  assert.throws(() => device.run("keys", "list"), /newer than this release/);
  await served.call("GET", "/api/tags");
});
