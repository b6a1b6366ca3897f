// One project under its several names, and the commands that change many memories.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { add, agentOn, converge, git, json, oldDecisions, pair, repository } from "./devices.ts";
import { deviceWithoutModel, type Json } from "./serving.ts";
import { call, type Device, eventually, scratchFolder } from "./support.ts";

const brief = (device: Device): string => device.run("hook", "start");
const listed = (device: Device, ...flags: string[]): string[] =>
  json(device, "list", ...flags).memories.map((it: Json) => it.content).sort();
const projects = (device: Device): string[] =>
  json(device, "projects").projects.map((it: Json) => `${it.name} ${it.memories}`);

test("a worktree of a checkout without a remote is that project", () => {
  const [device, main] = [deviceWithoutModel(), repository()];
  git(main, "commit", "--allow-empty", "-m", "First");
  git(main, "worktree", "add", "../fix-login");
  add(device.in(join(main, "../fix-login")), "Sessions live in Redis");
  assert.match(brief(device.in(main)), /Sessions live in Redis/);
  assert.deepEqual(projects(device), ["app 1"]);
});

test("a repository that moves keeps its memories, on every device, in an export and past an erasure", async (t) => {
  const [a, b] = await pair(t);
  const folder = repository("git@example.com:ana/tidepool.git");
  const keys = ["Deploys go through Fly", "Tests need Postgres"].map((text) => add(a.in(folder), text));
  const before = json(a, "show", keys[0] ?? "");
  git(folder, "remote", "set-url", "origin", "git@example.com:reef/tidepool.git");
  assert.match(brief(a), /Deploys go through Fly/);
  assert.deepEqual(json(a, "show", keys[0] ?? ""), before);

  converge(a, b);
  b.in(repository("https://example.com/reef/tidepool")).run("erase", keys[1] ?? "", "--yes");
  add(b, "The API is versioned");
  assert.deepEqual(listed(b, "--project", "TidePool"), ["Deploys go through Fly", "The API is versioned"]);
  assert.doesNotMatch(await call(await agentOn(t, b), "memory_search", { query: "deploys" }), /Project:/);

  const [copy, file] = [deviceWithoutModel(), join(scratchFolder(), "all.jsonl")];
  b.run("export", file);
  copy.run("import", file);
  assert.deepEqual(projects(copy), ["example.com/reef/tidepool 2"]);
  copy.run("delete", "--project", "ana/tidepool");
  assert.deepEqual(listed(copy), []);
});

test("another repository in the same place, or in a folder of the same name, is another project", () => {
  const device = deviceWithoutModel();
  const folder = repository("git@example.com:reef/shop.git");
  add(device.in(folder), "The shop sells nets");
  rmSync(folder, { recursive: true });
  repository("git@example.com:reef/blog.git", folder);
  assert.doesNotMatch(brief(device), /nets/);

  for (const name of ["kelp", "coral"]) {
    add(device.in(repository()), `A note from before ${name} had a remote`);
    git(device.folder, "remote", "add", "origin", `git@example.com:reef/${name}.git`);
    add(device, `A note on ${name}`);
  }
  assert.ok(!listed(device, "--project", "kelp").includes("A note on coral"));
});

test("a fork and its upstream, and the unlike addresses of one repository, are one project", () => {
  const device = deviceWithoutModel();
  add(device.in(repository("git@ssh.dev.azure.com:v3/reef/ops/tidepool")), "Pipelines run nightly");
  assert.match(brief(device.in(repository("https://reef@dev.azure.com/reef/ops/_git/tidepool"))), /nightly/);

  const fork = repository("git@gitlab.com-personal:ana/kelp.git");
  git(fork, "remote", "add", "upstream", "https://gitlab.com/reef/kelp");
  add(device.in(fork), "Releases are signed");
  assert.match(brief(device.in(repository("git@gitlab.com:reef/kelp.git"))), /signed/);
});

test("a short name that may mean two projects is refused with both", () => {
  const device = deviceWithoutModel();
  for (const owner of ["ana", "reef"]) add(device, `By ${owner}`, "--project", `example.com/${owner}/tidepool`);
  const choices = /example.com\/ana\/tidepool, example.com\/reef\/tidepool/;
  assert.throws(() => device.run("list", "--project", "tidepool"), choices);
  assert.throws(() => add(device, "Whose?", "--project", "tidepool"), choices);
  add(device, "Also by ana", "--project", "ana/tidepool");
  assert.deepEqual(projects(device), ["example.com/ana/tidepool 2", "example.com/reef/tidepool 1"]);
});

test("an agent's project is its call's, its workspace's, its root's or its folder's", async (t) => {
  const device = deviceWithoutModel().in(repository("git@example.com:reef/folder.git"));
  let root = repository("git@example.com:reef/root.git");
  const connect = async (...flags: string[]): Promise<Client> => {
    const client = new Client({ name: "editor", version: "1" }, { capabilities: { roots: { listChanged: true } } });
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
    const { program: command, env, folder: cwd } = device;
    await client.connect(new StdioClientTransport({ command, args: ["mcp", ...flags], env, cwd }));
    t.after(() => client.close());
    return client;
  };
  let count = 0;
  const projectOf = async (client: Client, more = {}): Promise<string | undefined> => {
    const reply = await call(client, "memory_store", { content: `Note ${count++}`, ...more });
    return json(device, "show", /hash: (\w+)/.exec(reply)?.[1] ?? "").metadata.project?.split("/").pop();
  };
  const told = await connect("--workspace", repository("git@example.com:reef/workspace.git"));
  assert.equal(await projectOf(told, { project: "call" }), "call");
  assert.equal(await projectOf(told, { scope: "global" }), undefined);
  assert.equal(await projectOf(told), "workspace");

  const editor = await connect("--workspace", "${workspaceFolder}");
  assert.equal(await projectOf(editor), "root");
  root = scratchFolder();
  await editor.sendRootsListChanged();
  await eventually("the new root counts", async () => (await projectOf(editor)) === "folder");
});

test("a renamed project keeps its checkouts, its history and a text that it shares", () => {
  const device = deviceWithoutModel().in(repository("git@example.com:reef/shop.git"));
  const old = add(device, "Prices are in dollars");
  device.run("edit", old, "--content", "Prices are in euros");
  for (const project of ["shop", "blog"]) add(device, "Use British spelling", "--project", project);
  add(device, "Be brief", "--global");

  assert.throws(() => device.run("projects", "rename", "shop", "blog"), /merge/);
  device.run("projects", "rename", "shop", "store");
  assert.equal(json(device, "show", add(device, "Orders ship on Fridays")).metadata.project, "store");
  assert.deepEqual(projects(device), ["store 3", "blog 1"]);
  assert.deepEqual(json(device, "search", "prices").hits.map((it: Json) => it.memory.content), ["Prices are in euros"]);

  device.run("projects", "merge", "store", "blog");
  assert.deepEqual(projects(device), ["blog 3"]);
  assert.match(brief(device), /Fridays/);
});

test("tags are renamed and merged, but return to no version that dropped them", () => {
  const device = deviceWithoutModel();
  const old = add(device, "We use MySQL", "--tag", "db");
  const current = device.run("edit", old, "--content", "We use Postgres").trim();
  device.run("edit", current, "--remove-tag", "db");
  add(device, "Backups run nightly", "--tag", "db,ops");
  add(device, "Indexes are partial", "--tag", "databases");

  assert.throws(() => device.run("tags", "rename", "db", "ops"), /merge/);
  device.run("tags", "merge", "db", "databases", "storage");
  assert.deepEqual(listed(device, "--tag", "storage"), ["Backups run nightly", "Indexes are partial"]);
  assert.deepEqual(listed(device, "--tag", "db,databases"), []);
});

test("an edit without a key changes what its filters select, and nothing in a dry run", () => {
  const device = deviceWithoutModel();
  for (const text of ["Try the beta", "Try the nightly"]) add(device, text, "--tag", "scratch");
  add(device, "Keep this", "--tag", "plan");
  const edit = ["edit", "--tag", "scratch", "--add-tag", "old", "--set-type", "idea"];
  assert.match(device.run(...edit, "--dry-run"), /Try the beta.*Would edit 2 memories/s);
  assert.deepEqual(listed(device, "--tag", "old"), []);
  device.run(...edit);
  assert.deepEqual(listed(device, "--tag", "old", "--type", "idea"), ["Try the beta", "Try the nightly"]);
  assert.throws(() => device.run("edit", "--archive"), { status: 2 });
});

test("a search keeps to memories or to documents", () => {
  const [device, file] = [deviceWithoutModel(), join(scratchFolder(), "ferry.md")];
  writeFileSync(file, "The ferry timetable changes in winter.");
  device.run("ingest", file);
  add(device, "The ferry leaves at six");
  const found = (...flags: string[]): string =>
    json(device, "search", "ferry", ...flags).hits.map((it: Json) => it.memory.memory_type).join();
  const kinds = ["memories", "documents", "chats"].map((kind) => found("--source", kind));
  assert.deepEqual([found(), ...kinds], ["note,document", "note", "document", ""]);
});

test("a repository whose remote is removed stays one project, under its address", () => {
  const device = deviceWithoutModel().in(repository("git@example.com:reef/shop.git"));
  add(device, "The shop sells nets");
  git(device.folder, "remote", "remove", "origin");
  add(device, "The shop sells rope");
  assert.deepEqual(projects(device), ["example.com/reef/shop 2"]);
});

test("what was stored under the end of an address is that project's, unless another checkout is named so", () => {
  const device = deviceWithoutModel();
  add(device, "Nets ship flat", "--project", "shop");
  add(device.in(repository(undefined, join(scratchFolder(), "blog"))), "Posts are drafted on paper");
  for (const name of ["shop", "blog"]) add(device.in(repository(`git@example.com:reef/${name}.git`)), `On the ${name}`);
  assert.deepEqual(projects(device), ["example.com/reef/shop 2", "blog 1", "example.com/reef/blog 1"]);
});

test("an alias outlives the erasure of the memories that it was first noted on", () => {
  const device = deviceWithoutModel().in(repository("git@example.com:ana/tidepool.git"));
  const keys = [1, 2, 3, 4, 5].map((number) => add(device, `Note ${number}`));
  git(device.folder, "remote", "set-url", "origin", "git@example.com:reef/tidepool.git");
  brief(device);
  device.in(scratchFolder()).run("erase", ...keys.slice(1), "--yes");
  assert.deepEqual(projects(device), ["example.com/reef/tidepool 1"]);
});

test("a shared text is refused, deleted and restored in a project by any of its names", () => {
  const [device, text] = [deviceWithoutModel().in(repository("git@example.com:ana/kelp.git")), "Use British spelling"];
  const key = add(device, text);
  add(device, text, "--project", "blog");
  git(device.folder, "remote", "set-url", "origin", "git@example.com:reef/kelp.git");
  assert.throws(() => add(device, text), /duplicate/i);
  const held = (): number[] => ["kelp", "blog"].map((project) => listed(device, "--project", project).length);
  device.run("delete", key);
  assert.throws(() => device.run("delete", key), { status: 1 });
  assert.deepEqual(held(), [0, 1]);
  device.run("restore", key);
  assert.deepEqual(held(), [1, 1]);
});

test("an edit by a tag leaves alone the summaries that have it from their sources", () => {
  const device = deviceWithoutModel();
  const [source = ""] = oldDecisions(device, 3);
  device.run("edit", source, "--add-tag", "scratch");
  device.run("consolidate", "retain");
  const current = add(device, "Try the beta", "--tag", "scratch");
  assert.equal(listed(device, "--tag", "scratch", "--type", "summary").length, 1);
  device.run("edit", "--tag", "scratch", "--set-type", "idea");
  assert.equal(listed(device, "--type", "summary").length, 1);
  assert.equal(json(device, "show", current).memory_type, "idea");
});
