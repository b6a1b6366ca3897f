// One text can belong to several projects and stores.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { add, apart, checkout, converge, found, json, neighbours, pair, rewrite } from "./devices.ts";
import { deviceWithoutModel, type Json } from "./serving.ts";
import { call, type Device } from "./support.ts";

const rule = "Never push to main.";
const [harbor, tide, elsewhere] = [checkout("harbor"), checkout("tide"), checkout("elsewhere")];

function seenIn(device: Device): string[][] {
  return ["harbor", "tide"].map((project) => found(device, "push", "--project", project));
}

test("a text is stored in a second project, and deleting or rewriting it in one leaves it in the other", () => {
  const device = deviceWithoutModel();
  const key = add(device.in(harbor), rule);
  assert.equal(add(device.in(tide), rule), key);
  assert.throws(() => add(device, rule), /Duplicate/);
  assert.deepEqual([seenIn(device), json(device, "show", key).metadata.project], [[[rule], [rule]], "harbor"]);

  assert.match(device.in(harbor).run("delete", key), /Other projects or stores/);
  assert.deepEqual(seenIn(device), [[], [rule]]);
  device.run("restore", key);
  const own = rewrite(device.in(tide), key, "Never push on Fridays.");
  assert.deepEqual(seenIn(device), [[rule], ["Never push on Fridays."]]);
  assert.deepEqual(json(device, "show", own).versions.earlier, []);
});

test("from outside its projects, a rewrite, a delete and a restore apply to all", () => {
  const device = deviceWithoutModel();
  const [key = ""] = [harbor, tide].map((folder) => add(device.in(folder), rule));
  const successor = rewrite(device.in(elsewhere), key, "Never push at all.");
  device.run("delete", successor);
  assert.deepEqual(seenIn(device), [[], []]);
  device.run("restore", successor);
  assert.deepEqual(seenIn(device), [["Never push at all."], ["Never push at all."]]);
});

test("two stores each hold a text, and each deletes its own", async (t) => {
  const agent = await deviceWithoutModel().connect();
  t.after(() => agent.close());
  const counts = async (): Promise<number[]> => {
    const lists = ["default", "work"].map((store) => call(agent, "memory_list", { store }));
    return (await Promise.all(lists)).map((reply) => (JSON.parse(reply) as Json).total);
  };
  for (const store of ["default", "work"]) await call(agent, "memory_store", { content: rule, store, tags: ["git"] });
  assert.deepEqual(await counts(), [1, 1]);
  await call(agent, "memory_delete", { tags: ["git"] });
  assert.deepEqual(await counts(), [0, 1]);
});

test("devices that store a text in two projects apart, and delete it there apart, agree", async (t) => {
  const [a, b] = await pair(t);
  let key = "";
  apart([a, b], () => [add(a.in(harbor), rule), (key = add(b.in(tide), rule))]);
  assert.deepEqual(seenIn(a), [[rule], [rule]]);
  apart([a, b], () => [a.run("delete", key), b.run("delete", key)]);
  assert.equal(json(b, "show", key).state, "trashed");
  a.run("restore", key);
  converge(a, b);
  assert.deepEqual(seenIn(b), [[rule], [rule]]);
});

test("a text stays in a project where one device stores it while another takes it out", async (t) => {
  const [a, b] = await pair(t);
  apart([a, b], () => {
    const [key = ""] = [harbor, tide].map((place) => add(a.in(place), rule));
    a.in(harbor).run("delete", key);
    add(b.in(harbor), rule);
  });
  for (const device of [a, b]) assert.deepEqual(seenIn(device), [[rule], [rule]]);
});

test("a text stays where one device stores it, although another made and deleted it there", async (t) => {
  const [a, b] = await pair(t);
  apart([a, b], () => {
    const [draft = ""] = [harbor, tide].map((place) => add(a.in(place), "A draft"));
    a.in(a.home).run("delete", rewrite(a, draft, rule));
    for (const place of [harbor, b.home]) add(b.in(place), rule);
  });
  assert.deepEqual(seenIn(a), [[rule], []]);
});

test("a project's text survives another project's deleting it and emptying the trash", async (t) => {
  const [a, b] = await pair(t);
  const key = add(a.in(harbor), rule);
  converge(a, b);
  apart([a, b], () => [a.run("delete", key), a.run("erase", "--trash", "--yes"), add(b.in(tide), rule)]);
  assert.deepEqual(seenIn(a), [[], [rule]]);
});

test("a passage that two projects' files share is found in both", () => {
  const device = deviceWithoutModel();
  for (const folder of [harbor, tide]) {
    writeFileSync(join(folder, "rules.md"), rule);
    device.in(folder).run("ingest", "rules.md");
  }
  assert.deepEqual(seenIn(device), [[rule], [rule]]);
});

test("a rewrite in one project leaves the text that another stored apart, and keeps its own links", async (t) => {
  const [a, b] = await pair(t);
  const [key, other] = [add(a.in(harbor), rule), add(a, "Reviews take a day")];
  a.run("link", key, other);
  converge(a, b);
  let own = "";
  apart([a, b], () => [(own = rewrite(a, key, "Never push on Fridays.")), add(b.in(tide), rule)]);
  assert.deepEqual([seenIn(b), neighbours(b, own)], [[["Never push on Fridays."], [rule]], ["Reviews take a day"]]);
  b.run("edit", key, "--add-tag", "git");
  converge(a, b);
  assert.deepEqual([seenIn(a), json(a, "show", own).tags], [[["Never push on Fridays."], [rule]], []]);
});

test("a repeated call, and a revert, leave what another project holds", () => {
  const device = deviceWithoutModel();
  const first = add(device.in(harbor), "Never push at all.");
  const key = rewrite(device, first, rule);
  add(device.in(tide), rule);
  device.in(harbor).run("revert", first);
  assert.throws(() => device.run("delete", key), /only other projects/);
  assert.throws(() => rewrite(device, key, "Push at will."), /only other projects/);
  assert.deepEqual(seenIn(device), [["Never push at all."], [rule]]);
});

test("a decision that a project deleted leaves that project's summary, and is found in the other", () => {
  const device = deviceWithoutModel().in(harbor);
  const [key = ""] = [rule, "We use Rust.", "We use Git."].map((text) => add(device, text, "--type", "decision"));
  add(device.in(tide), rule);
  device.run("consolidate", "retain", "--decision-age-days", "0");
  device.in(harbor).run("delete", key);
  assert.deepEqual([seenIn(device), found(device, "push")], [[[], [rule]], [rule]]);
});
