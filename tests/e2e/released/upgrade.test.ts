// What the first release stored reads rightly, and its devices keep what they do not understand.
import assert from "node:assert/strict";
import { test } from "node:test";

import { add, apart, checkout, converge, exported, found, json, neighbours } from "../devices.ts";
import { oldDecisions, rewrite, share } from "../devices.ts";
import { ownServer } from "../logs.ts";
import { deviceWithoutModel } from "../serving.ts";
import { waybook } from "../support.ts";
import { releasedDevice, releasedFields } from "./support.ts";

test("copied links, stranded edits and orphaned archives read rightly, and no released field changes", async (t) => {
  const [a, b] = [releasedDevice(), releasedDevice()];
  share(await ownServer(t), a, b);
  const [ferry, coat] = [add(a, "The ferry leaves at six", "--tag", "boat,summer,slow"), add(a, "Bring a coat")];
  const [erased = "", kept = ""] = oldDecisions(a, 3);
  const [shelved, secret] = [add(a, "We shelved the tram", "--type", "decision"), add(a, "The code is zebrafish")];
  add(a, "The  code is zebrafish");
  a.run("cleanup");
  a.run("edit", shelved, "--archive");
  a.run("link", ferry, coat);
  converge(a, b);
  let last = "";
  apart([a, b], () => {
    a.run("edit", ferry, "--add-tag", "pinned", "--remove-tag", "summer");
    a.run("erase", erased, "--yes");
    b.run("consolidate", "retain");
    const second = add(b, "The ferry leaves at seven", "--supersedes", ferry, "--tag", "boat,summer");
    last = rewrite(b, second, "The ferry leaves at eight");
  });
  assert.deepEqual([found(b, "q1x"), neighbours(b, coat).length], [[], 3]);

  const before = releasedFields(b);
  b.program = waybook;
  assert.deepEqual(releasedFields(b), before);
  assert.deepEqual([json(b, "show", last).tags, neighbours(b, coat)], [["boat", "pinned"], ["The ferry leaves at eight"]]);
  assert.deepEqual([json(b, "show", kept).state, json(b, "show", shelved).state], ["live", "archived"]);
  assert.equal(json(b, "sync").pushed, 0);

  b.run("unlink", last, coat);
  b.run("erase", secret, "--yes");
  converge(a, b);
  assert.ok(exported(a, "link").every((link) => link.valid_until));
  assert.ok(!a.holds("zebrafish") && !b.holds("zebrafish"));
});

test("a released device edits, deletes and restores without dropping what it does not know", async (t) => {
  const [released, fresh] = [releasedDevice(), deviceWithoutModel()];
  share(await ownServer(t), released, fresh);
  const [key = ""] = ["harbor", "tide"].map((project) => add(fresh.in(checkout(project)), "The key is userID."));
  rewrite(fresh, key, "The key is userId.");
  converge(fresh, released);
  assert.equal(json(released, "show", key).metadata.project, "harbor");
  released.run("edit", key, "--add-tag", "old");
  released.run("delete", key);
  released.run("restore", key);
  converge(released, fresh);
  const { tags, origin } = json(fresh, "show", key);
  assert.deepEqual([tags, origin.client], [["old"], "cli"]);
  for (const project of ["harbor", "tide"]) {
    assert.deepEqual(found(fresh, "key", "--project", project), ["The key is userId."]);
  }
});

test("a released device's erasure of an outdated version leaves the current one its links", async (t) => {
  const [released, fresh] = [releasedDevice(), deviceWithoutModel()];
  share(await ownServer(t), released, fresh);
  const [first, coat] = [add(fresh, "The code is zebrafish"), add(fresh, "Bring a coat")];
  fresh.run("link", first, coat);
  rewrite(fresh, first, "The code is in the safe");
  converge(fresh, released);
  released.run("erase", first, "--yes");
  converge(released, fresh);
  for (const device of [released, fresh]) assert.deepEqual(neighbours(device, coat), ["The code is in the safe"]);
});

test("a released device's rewrite leaves the text in the project that it cannot see", async (t) => {
  const [released, fresh] = [releasedDevice(), deviceWithoutModel()];
  share(await ownServer(t), released, fresh);
  const [key = ""] = ["harbor", "tide"].map((project) => add(fresh.in(checkout(project)), "We use npm"));
  converge(fresh, released);
  rewrite(released, key, "We use pnpm");
  converge(released, fresh);
  const seen = ["harbor", "tide"].map((project) => found(fresh, "npm pnpm", "--project", project));
  assert.deepEqual(seen, [["We use pnpm"], ["We use npm"]]);
});

test("a rating and a project's short name that the release stored count after the upgrade", () => {
  const device = releasedDevice();
  const key = add(device, "Clear the cache by hand", "--project", "harbor");
  device.run("quality", "rate", key, "-1");
  add(device, "Deploys go through Fly", "--project", "harbor");
  device.program = waybook;
  assert.ok(json(device, "search", "cache").hits[0].parts.rating < 0);
  const brief = device.in(checkout("harbor")).run("hook", "start");
  assert.match(brief, /through Fly/);
  assert.doesNotMatch(brief, /by hand/);
});
