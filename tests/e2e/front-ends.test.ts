// One table of cases through the command line, the tools and REST.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { test, type TestContext } from "node:test";

import { agentOn } from "./devices.ts";
import { deviceWithoutModel, type Json, Served } from "./serving.ts";
import type { Device } from "./support.ts";

type Tool = [name: string, args: Record<string, unknown>];
type Route = [method: string, path: string, body?: object];

interface Case {
  command: string[];
  tool: Tool;
  route: Route;
  /** Which of the texts the reply has. */
  shows?: string[];
  /** What every front end says, the exit code, and the status. */
  fails?: [cause: RegExp, code: number, status: number];
}

const texts = ["The ferry leaves at six", "The pier is closed", "The ferry leaves at seven"] as const;
const [ferry, pier, later] = texts;
const hash = (text: string): string => createHash("sha256").update(text.toLowerCase()).digest("hex");
const [a, b, c] = [hash(ferry), hash(pier), hash(later)];

const store = (flags: string[], args: Json): Case => ({
  command: ["add", args.content, ...flags],
  tool: ["memory_store", args],
  route: ["POST", "/api/memories", args],
});
const update = (key: string, flags: string[], updates: object): Case => ({
  command: ["edit", key, ...flags],
  tool: ["memory_update", { content_hash: key, updates }],
  route: ["PUT", `/api/memories/${key}`, updates],
});
const list = (flags: string[], args: Record<string, string>): Case => ({
  command: ["list", ...flags],
  tool: ["memory_list", args],
  route: ["GET", `/api/memories?${new URLSearchParams(args).toString()}`],
});
const search = (flags: string[], args: Json): Case => ({
  command: ["search", args.query, ...flags],
  tool: ["memory_search", args],
  route: ["POST", "/api/search", args],
});
const remove = (key: string): Case => ({
  command: ["delete", key],
  tool: ["memory_delete", { content_hash: key }],
  route: ["DELETE", `/api/memories/${key}`],
});
const link = (from: string, to: string, since: string): Case => ({
  command: ["link", from, to, "--type", "causes", "--strength", "0.8", "--valid-from", since],
  tool: ["memory_graph", { action: "link", hash1: from, hash2: to, rel_type: "causes", strength: 0.8, valid_from: since }],
  route: ["POST", "/api/links", { from, to, type: "causes", strength: 0.8, valid_from: since }],
});
const rate = (key: string, rating: number): Case => ({
  command: ["quality", "rate", key, String(rating), "--feedback", "it helped"],
  tool: ["memory_quality", { action: "rate", content_hash: key, rating, feedback: "it helped" }],
  route: ["POST", `/api/quality/memories/${key}/rate`, { rating, feedback: "it helped" }],
});

const ferryFlags = ["--tag", "Travel,boats", "--type", "fact", "--project", "harbor", "--meta", "pier=4"];
const ferryFields = { tags: ["Travel", "boats"], memory_type: "fact", project: "harbor", metadata: { pier: 4 } };
const changes = { add_tags: ["pinned"], remove_tags: ["boats"], remove_metadata: ["pier"], metadata: { gate: "b" } };

const CASES: Record<string, Case> = {
  "a store with every field": store(ferryFlags, { content: ferry, ...ferryFields }),
  "a plain store": store([], { content: pier }),
  "a blank text": { ...store([], { content: " " }), fails: [/content: .*blank/, 1, 400] },
  "a tag that is too long": {
    ...store(["--tag", "x".repeat(101)], { content: "Tagged", tags: ["x".repeat(101)] }),
    fails: [/the limit is 100 characters/, 1, 413],
  },
  "an unknown predecessor": {
    ...store(["--supersedes", "feedface"], { content: "New", supersedes: "feedface" }),
    fails: [/not found: feedface.*search or list/s, 1, 404],
  },
  "a change of tags and metadata": update(
    a,
    ["--add-tag", "pinned", "--remove-tag", "boats", "--remove-meta", "pier", "--meta", "gate=b"],
    changes,
  ),
  "a date that is none": {
    ...update(a, ["--created-at", "soonish"], { created_at: "soonish" }),
    fails: [/created.at: /, 2, 400],
  },
  "a link": link(b, a, "2024-03-01"),
  "a link to nothing": { ...link(b, "feedface", "2024-03-01"), fails: [/not found: feedface/, 1, 404] },
  "a link since no time": { ...link(a, b, "soonish"), fails: [/valid.from: /, 2, 400] },
  "a rating": rate(b, 1),
  "a rating out of range": { ...rate(b, 2), fails: [/rating/i, 2, 400] },
  "a rewrite": update(a, ["--content", later, "--reason", "winter"], { content: later, reason: "winter" }),
  "a search": { ...search([], { query: "ferry" }), shows: [later] },
  "a search of all versions": {
    ...search(["--include-superseded", "--mode", "exact"], { query: "ferry", include_superseded: true, mode: "exact" }),
    shows: [ferry, later],
  },
  "a search in no time": {
    ...search(["--when", "whenever"], { query: "ferry", time_expr: "whenever" }),
    fails: [/(--when|time_expr): /, 2, 400],
  },
  "a list by project": { ...list(["--project", "harbor"], { project: "harbor" }), shows: [ferry, later] },
  "a delete": remove(b),
  "the same delete again": { ...remove(b), fails: [/already deleted.*restore it/s, 1, 404] },
  "a list of the trash": { ...list(["--trash"], { trash: "true" }), shows: [pier] },
  "a restore": { ...update(b, [], { deleted: false }), command: ["restore", b] },
  "an archiving": update(c, ["--archive"], { archived: true }),
  "a search past the archive": { ...search([], { query: "ferry pier" }), shows: [pier] },
};

/** What it said, and whether it ended as the case should. */
type FrontEnd = (it: Case) => Promise<[said: string, endsRightly: boolean]>;

const FRONT_ENDS: Record<string, (t: TestContext, device: Device) => Promise<FrontEnd>> = {
  commands: async (_, device) => async ({ command, fails }) => {
    const options = { env: device.env, cwd: device.folder, encoding: "utf8" } as const;
    const { stdout, stderr, status } = spawnSync(device.program, command, options);
    return [stdout + stderr, status === (fails?.[1] ?? 0)];
  },
  tools: async (t, device) => {
    const agent = await agentOn(t, device);
    return async ({ tool: [name, args], fails }) => {
      const { content, isError } = await agent.callTool({ name, arguments: args });
      return [(content as Json)[0].text, isError === Boolean(fails)];
    };
  },
  routes: async (t, device) => {
    const served = await Served.start(t, device);
    return async ({ route: [method, path, body], fails }) => {
      const { text, status } = await served.send(method, path, { "X-API-Key": served.key }, JSON.stringify(body));
      return [text, status === (fails?.[2] ?? 200)];
    };
  },
};

/** The export, but for when and through what it was written. */
function stored(device: Device): string[] {
  const lines = device.run("export").trimEnd().split("\n").slice(1);
  const lasting = (key: string, value: unknown): unknown => (/(^|_)at$|^origin$/.test(key) ? true : value);
  return lines.map((line) => JSON.stringify(JSON.parse(line), lasting)).sort();
}

test("every front end stores the same, shows the same and fails alike", async (t) => {
  const frontEnds: { name: string; device: Device; run: FrontEnd }[] = [];
  for (const [name, start] of Object.entries(FRONT_ENDS)) {
    const device = deviceWithoutModel();
    frontEnds.push({ name, device, run: await start(t, device) });
  }
  let before: string[] = [];
  for (const [title, it] of Object.entries(CASES)) {
    let first: string[] | undefined;
    for (const { name, device, run } of frontEnds) {
      const [said, endsRightly] = await run(it);
      const where = `${title}, through ${name}: ${said}`;
      assert.ok(endsRightly, where);
      if (it.fails) assert.match(said, it.fails[0], where);
      if (it.shows) assert.deepEqual(texts.filter((text) => said.includes(text)), it.shows, where);
      const after = stored(device);
      assert.deepEqual(after, (first ??= after), where);
      assert.equal(after.join() === before.join(), Boolean(it.fails ?? it.shows), where);
    }
    before = first ?? [];
  }
});

test("REST ends a link, and every route has an id of its own", async (t) => {
  const served = await Served.start(t, deviceWithoutModel());
  const [from, to] = [await served.store(pier), await served.store(ferry)];
  const { id } = await served.call("POST", "/api/links", { from, to, valid_from: "2024-03-01" });
  const { ended } = await served.call("DELETE", `/api/links/${id}?valid_until=2024-06-01T00:00:00Z`);
  assert.deepEqual([ended.length, ended[0].type], [1, "related"]);
  const linksAt = async (time: string): Promise<number> =>
    (await served.call("GET", `/api/memories/${from}/graph?as_of=${time}`)).links.length;
  assert.deepEqual([await linksAt("2024-05-01"), await linksAt("2024-07-01")], [1, 0]);

  const { paths } = await served.call("GET", "/openapi.json");
  const ids = Object.values<object>(paths).flatMap((it) => Object.values(it).map((route) => route.operationId));
  assert.ok(ids.every((id) => /^[a-z]\w+$/.test(id ?? "")) && new Set(ids).size === ids.length, ids.join());
});

test("every front end names the book in its hints", async (t) => {
  const device = deviceWithoutModel();
  device.env.WAYBOOK_BOOK = "work";
  const hint = /`waybook --book work sync init URL/;
  assert.throws(() => device.run("sync"), hint);
  assert.match((await (await Served.start(t, device)).call("POST", "/api/sync", {}, 409)).remedy, hint);
  const agent = await agentOn(t, device);
  const content = "The key is AKIAIOSFODNN7EXAMPLE";
  const reply = await agent.callTool({ name: "memory_store", arguments: { content } });
  assert.match((reply.content as Json)[0].text, /`waybook --book work erase`/);
});
