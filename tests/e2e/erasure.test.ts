// An erasure takes all that was meant, and nothing else.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { add, apart, converge, exported, found, json, neighbours, pair, rewrite } from "./devices.ts";
import { deviceWithoutModel, type Json } from "./serving.ts";
import { scratchFolder } from "./support.ts";

const [six, seven, eight] = ["The ferry leaves at six", "The ferry leaves at seven", "The ferry leaves at eight"];

test("a name is never taken for the start of another", () => {
  const device = deviceWithoutModel();
  const entity = (name: string): string => JSON.stringify({ type: "entity", name, entityType: "cat", observations: [] });
  const file = join(scratchFolder(), "memory.jsonl");
  writeFileSync(file, ["Anna", "Annabel"].map(entity).join("\n"));
  device.run("import", file);
  device.run("erase", "Anna", "--yes");
  assert.throws(() => device.run("erase", "Anna", "--yes"), /not found/);
  assert.throws(() => device.run("delete", "Anna"), /not found/);
  assert.equal(json(device, "show", "Annabel").state, "live");
});

test("a text stored anew, edited and linked survives a trash that was emptied elsewhere", async (t) => {
  const [a, b] = await pair(t);
  const [key, other] = [add(a, six, "--tag", "quokka"), add(a, "Bring a coat")];
  a.run("delete", key);
  converge(a, b);
  apart([a, b], () => {
    a.run("erase", "--trash", "--yes");
    add(b, six, "--tag", "again");
    b.run("delete", key);
    b.run("restore", key);
    b.run("edit", key, "--add-tag", "edited");
    b.run("link", key, other);
  });
  assert.deepEqual([json(a, "show", key).tags, neighbours(a, other)], [["again", "edited"], [six]]);
  assert.ok(!a.holds("quokka") && !b.holds("quokka"));
});

test("emptying the trash of one side of a conflict leaves the other its past", () => {
  const device = deviceWithoutModel();
  const first = add(device, six);
  const [lost, kept] = [rewrite(device, first, seven), rewrite(device, first, eight)];
  device.run("delete", lost);
  device.run("erase", "--trash", "--yes");
  const earlier = json(device, "show", kept).versions.earlier.map((version: Json) => version.superseded_by);
  assert.deepEqual([earlier, device.run("export").includes(lost)], [[[kept]], false]);
});

test("a version goes once two devices have each erased one of its successors", async (t) => {
  const [a, b] = await pair(t);
  const first = add(a, "The code is zebrafish");
  const [one, other] = [rewrite(a, first, seven), rewrite(a, first, eight)];
  converge(a, b);
  apart([a, b], () => [a.run("erase", one, "--yes"), b.run("erase", other, "--yes")]);
  assert.deepEqual([exported(a, "memory"), a.holds("zebrafish"), b.holds("zebrafish")], [[], false, false]);
});

for (const isKnown of [true, false]) {
  test(`a later version that the eraser ${isKnown ? "knows" : "has not seen"} keeps its links and tags`, async (t) => {
    const [a, b] = await pair(t);
    const [first, other] = [add(a, "The code is zebrafish"), add(a, "Bring a coat")];
    a.run("link", first, other);
    converge(a, b);
    let second = "";
    apart([a, b], () => [a.run("edit", first, "--add-tag", "late"), (second = rewrite(b, first, "The code is safe"))]);
    apart([a, b], () => {
      if (!isKnown) second = rewrite(b, second, "The code is in the safe");
      a.run("erase", isKnown ? first : json(a, "show", first).superseded_by[0], "--yes");
    });
    for (const device of [a, b]) {
      assert.deepEqual([json(device, "show", second).tags, neighbours(device, second)], [["late"], ["Bring a coat"]]);
      assert.ok(!device.holds("zebrafish") && !device.run("export").includes(first));
    }
  });
}

test("an erasure takes the copies that a clean-up merged", () => {
  const device = deviceWithoutModel();
  const [kept] = [add(device, "The code is zebrafish"), add(device, "The  code is\nzebrafish")];
  assert.equal(json(device, "cleanup").merges.length, 1);
  device.run("erase", kept, "--yes");
  assert.ok(!device.holds("zebrafish"));
});

test("an erasure takes what a chunk was before its file was edited, and no other dropped chunk", () => {
  const device = deviceWithoutModel();
  const file = join(scratchFolder(), "notes.md");
  for (const text of [
    "# Vault\n\nThe vault code is zebrafish.\n\n# Lunch\n\nSoup is served on Fridays.\n",
    "# Vault\n\nSince May, the vault code is zebrafish.\n",
  ]) {
    writeFileSync(file, text);
    device.run("ingest", file);
  }
  device.run("erase", json(device, "search", "vault").hits[0].memory.content_hash, "--yes");
  assert.deepEqual([device.holds("zebrafish"), device.holds("Soup")], [false, true]);
});

test("a first text that was stored again neither goes with its rewrite nor names it", () => {
  const device = deviceWithoutModel();
  const first = add(device, six, "--tag", "boat");
  const second = rewrite(device, first, "The code is zebrafish");
  add(device, six);
  device.run("erase", second, "--yes");
  assert.deepEqual([found(device, "ferry"), json(device, "show", first).tags], [[six], ["boat"]]);
  assert.ok(!device.holds("zebrafish") && !device.run("export").includes(second));
});

test("a revert survives a trash that was emptied elsewhere of the version that it replaces", async (t) => {
  const [a, b] = await pair(t);
  const first = add(a, six, "--tag", "boat");
  const second = rewrite(a, first, seven);
  converge(a, b);
  apart([a, b], () => [b.run("revert", first), a.run("delete", second), a.run("erase", "--trash", "--yes")]);
  assert.deepEqual([found(a, "ferry"), json(a, "show", first).tags], [[six], ["boat"]]);
});
