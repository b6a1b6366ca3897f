// A memory stays one memory through rewrites, conflicts and reverts.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { add, apart, checkout, converge, exported, found, json, neighbours, pair, rewrite } from "./devices.ts";
import { deviceWithoutModel, type Json, Served } from "./serving.ts";
import { call, scratchFolder } from "./support.ts";

const [six, seven, eight] = ["The ferry leaves at six", "The ferry leaves at seven", "The ferry leaves at eight"];
const coat = "Bring a coat";

test("what one device gives a memory holds for another device's rewrite, and so does its removal", async (t) => {
  const [a, b] = await pair(t);
  const [first, other] = [add(a, six, "--tag", "boat,summer", "--meta", "pier=4", "--meta", "deck=top"), add(a, coat)];
  converge(a, b);
  let last = "";
  apart([a, b], () => {
    a.run("edit", first, "--add-tag", "pinned", "--remove-tag", "summer", "--meta", "pier=5", "--remove-meta", "deck");
    a.run("quality", "rate", first, "1");
    a.run("link", first, other);
    last = rewrite(b, rewrite(b, first, seven), eight);
  });
  const copy = deviceWithoutModel();
  const file = join(scratchFolder(), "export.jsonl");
  a.run("export", file);
  copy.run("import", file);
  for (const device of [a, b, copy]) {
    const { tags, metadata, ratings } = json(device, "show", last);
    assert.deepEqual([tags, Object.keys(metadata), `${metadata.pier}`], [["boat", "pinned"], ["pier"], "5"]);
    assert.deepEqual([ratings[0].verdict, neighbours(device, other)], ["up", [eight]]);
    assert.deepEqual(found(device, "ferry", "--tag", "pinned"), [eight]);
  }
  assert.equal(copy.run("export"), a.run("export"));

  b.run("edit", last, "--remove-tag", "pinned");
  converge(a, b);
  assert.deepEqual(json(a, "show", last).tags, ["boat"]);
});

test("an agent's edit by an outdated key holds for the current version, which the reply names", async (t) => {
  const device = deviceWithoutModel();
  const first = add(device, six, "--tag", "boat,summer");
  const second = rewrite(device, first, seven);
  device.run("edit", second, "--add-tag", "winter");
  const agent = await device.connect();
  t.after(() => agent.close());
  const reply = await call(agent, "memory_update", { content_hash: first, updates: { tags: ["boat", "pinned"] } });
  assert.ok(reply.includes(second), reply);
  assert.deepEqual(json(device, "show", second).tags, ["boat", "pinned", "winter"]);

  const forked = await call(agent, "memory_update", { content_hash: first, updates: { content: eight } });
  assert.ok(forked.includes(`Conflict: ${second}`), forked);
});

test("a link joins two memories once, however often either is rewritten", () => {
  const device = deviceWithoutModel();
  const [first, other] = [add(device, six), add(device, coat)];
  device.run("link", first, other);
  const last = [1, 2, 3].reduce((key, number) => rewrite(device, key, `Timetable ${number}`), first);
  const warm = rewrite(device, other, "Bring a warm coat");
  device.run("link", first, warm);
  assert.deepEqual([exported(device, "link").length, neighbours(device, warm)], [1, ["Timetable 3"]]);
  assert.deepEqual(neighbours(device, first), ["Bring a warm coat"]);

  device.run("unlink", last, other);
  assert.deepEqual([neighbours(device, first), neighbours(device, warm)], [[], []]);
});

test("the same link, made on two devices apart, is one link", async (t) => {
  const [a, b] = await pair(t);
  const [ferry, other] = [add(a, six), add(a, coat)];
  converge(a, b);
  apart([a, b], () => [a, b].forEach((device) => device.run("link", ferry, other)));
  assert.deepEqual([neighbours(a, ferry), json(b, "changes", "--since", "2020-01-01").created.length], [[coat], 1]);
  a.run("unlink", ferry, other);
  converge(a, b);
  assert.deepEqual(neighbours(b, ferry), []);
});

test("a conflict that two devices settle in opposite ways leaves one version, through an emptied trash", async (t) => {
  const [a, b] = await pair(t);
  const first = add(a, six, "--tag", "boat");
  const [one, other] = [rewrite(a, first, seven), rewrite(a, first, eight)];
  converge(a, b);
  apart([a, b], () => [a.run("delete", one), b.run("delete", other)]);
  assert.deepEqual([found(a, "ferry"), found(b, "ferry")], [[eight], [eight]]);

  b.run("erase", "--trash", "--yes");
  converge(a, b);
  assert.deepEqual([found(a, "ferry"), json(a, "show", other).versions.earlier.length], [[eight], 1]);
  a.run("delete", other);
  assert.deepEqual(found(a, "ferry"), []);
});

for (const way of ["rewriting", "reverting"]) {
  test(`going back to the first text by ${way} keeps the whole history`, () => {
    const device = deviceWithoutModel();
    const first = add(device, six, "--tag", "summer");
    device.run("edit", first, "--created-at", "2024-05-01");
    const created = json(device, "show", first).created_at;
    device.run("link", first, add(device, coat));
    const last = rewrite(device, add(device, seven, "--supersedes", first, "--tag", "winter"), eight);
    assert.equal(way === "rewriting" ? rewrite(device, last, six) : device.run("revert", first).trim(), first);

    const { created_at, tags, versions } = json(device, "show", first);
    const earlier = versions.earlier.map((version: Json) => version.content);
    assert.deepEqual([created_at, tags, earlier], [created, ["summer", "winter"], [eight, seven]]);
    assert.deepEqual([found(device, "ferry"), neighbours(device, first)], [[six], [coat]]);
    assert.throws(() => device.run("revert", first), /name an earlier version/);
  });
}

test("a rewrite of an archived memory is archived", () => {
  const device = deviceWithoutModel();
  const first = add(device, six);
  device.run("edit", first, "--archive");
  assert.equal(json(device, "show", rewrite(device, first, seven)).state, "archived");
});

test("a correction of case is stored under the same key, on every device", async (t) => {
  const [a, b] = await pair(t);
  const key = add(a, "The config key is userID.");
  assert.equal(rewrite(a, key, "The config key is userId."), key);
  converge(a, b);
  assert.deepEqual([found(b, "config"), json(b, "show", key).versions.earlier], [["The config key is userId."], []]);
  assert.throws(() => b.run("doctor"), /wrong with: model\n/);
});

test("a memory says which device, client, user and branch it came from", async (t) => {
  const device = deviceWithoutModel().in(checkout("harbor", "fix/tides"));
  writeFileSync(join(device.home, "config.toml"), 'device = "laptop"\nuser = "ida"\n');
  const [agent, served] = [await device.connect(), await Served.start(t, device)];
  t.after(() => agent.close());
  const byAgent = /hash: (\w+)/.exec(await call(agent, "memory_store", { content: seven }))?.[1] ?? "";
  const [byCommand, byPage] = [add(device, six), await served.store(eight)];
  device.run("edit", byAgent, "--add-tag", "edited");

  const known = { device: "laptop", user: "ida" };
  assert.deepEqual(json(device, "show", byCommand).origin, { ...known, client: "cli", branch: "fix/tides" });
  const { origin } = await served.call("GET", `/api/memories/${byAgent}`);
  assert.deepEqual(origin, { ...known, client: "tests", branch: "fix/tides" });
  const line = exported(device, "memory").find((memory) => memory.content_hash === byPage);
  assert.deepEqual(line.origin, { ...known, client: "web" });
});
