// Slips with invites and tokens, and rekeys under bad conditions.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";

import { add, addBacklog, exported, json, share } from "./devices.ts";
import { administer, ownServer, token } from "./logs.ts";
import { deviceWithoutModel } from "./serving.ts";
import { type Device, programs, scratchFolder } from "./support.ts";

const invite = (device: Device, ...flags: string[]): string => device.run(...flags, "sync", "invite").trim();
const texts = (device: Device): string[] => exported(device, "memory").map((it) => it.content).sort();

async function devicesOn(t: TestContext, data: string, ...flags: string[]): Promise<[Device, Device]> {
  const devices: [Device, Device] = [deviceWithoutModel(), deviceWithoutModel()];
  share(await ownServer(t, programs, data, ...flags), ...devices);
  return devices;
}

/** Returns a way to put the devices on a server that was restored from this backup. */
function backUp(t: TestContext, data: string): (...devices: Device[]) => Promise<void> {
  const copy = scratchFolder();
  administer(data, "backup", join(copy, "waybook.db"));
  return async (...devices) => {
    const url = await ownServer(t, programs, copy);
    for (const device of devices) device.moveTo(url);
  };
}

/** Only its header is right, which is enough to say that another key has sealed it. */
async function appendForeignEntry(url: string): Promise<void> {
  const post = async (path: string, ...parts: (number[] | Buffer)[]): Promise<Buffer> => {
    const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const reply = await fetch(url + path, { method: "POST", headers: { authorization: `Bearer ${token}` }, body });
    return Buffer.from(await reply.arrayBuffer());
  };
  const head = (await post("/v1/read", [127, 0])).subarray(1, -1);
  const header = Buffer.concat([Buffer.from([1]), randomBytes(8)]);
  const body = Buffer.concat([header, createHash("sha256").update(header).digest().subarray(0, 4), randomBytes(80)]);
  await post("/v1/append", head, [1], randomBytes(32), [body.length], body);
}

function newcomer(to: Device): Device {
  const device = deviceWithoutModel();
  device.run("sync", "join", invite(to));
  return device;
}

test("a colleague's invite publishes a synced book only with --merge, also after leaving", async (t) => {
  const [[mine], [colleague]] = [await devicesOn(t, scratchFolder()), await devicesOn(t, scratchFolder())];
  add(mine, "My diary");
  const [own, theirs] = [invite(mine), invite(colleague)];
  assert.throws(() => mine.run("sync", "join", theirs), /--book NAME.*--merge/);
  assert.equal(invite(mine), own);
  mine.run("--book", "team", "sync", "join", theirs);
  mine.run("sync", "leave");
  assert.throws(() => mine.run("sync", "join", theirs), /another log/);
  mine.run("sync", "join", own);
  assert.equal(json(colleague, "sync").pulled, 0);

  mine.run("sync", "join", theirs, "--merge");
  assert.equal(json(colleague, "sync").pulled, 1);
});

test("a device that was shut out has no say on a log that is restored from before", async (t) => {
  const data = scratchFolder();
  const [a, lost] = await devicesOn(t, data);
  const key = add(a, "The ferry leaves at six");
  const [b, rejoined] = [newcomer(a), newcomer(a)];
  const restore = backUp(t, data);
  add(b, "After the backup");
  a.run("sync", "rekey");
  rejoined.run("sync", "join", invite(a));
  await restore(a, b, rejoined, lost);
  lost.run("sync");
  lost.run("erase", key, "--yes");
  add(lost, "Planted");
  for (const device of [a, rejoined]) assert.throws(() => device.run("sync", "join", invite(b)), /a rekey has replaced/);

  a.run("sync");
  b.run("sync", "join", invite(a));
  for (const device of [a, b, rejoined, newcomer(a)]) {
    device.run("sync");
    device.run("sync", "verify");
    assert.deepEqual(texts(device), ["After the backup", "The ferry leaves at six"]);
  }
  assert.throws(() => lost.run("sync"), /another key/);
});

test("the token in config.toml stays with its own book", async (t) => {
  const data = scratchFolder();
  const url = await ownServer(t, programs, data);
  const device = deviceWithoutModel();
  const teamToken = administer(data, "token", "create", "--space", "team");
  const tokenIn = (book: string): string => Buffer.from(invite(device, "--book", book).slice(8), "base64url").toString();
  for (const [book, other, line] of [["default", "team", ""], ["work", "default", 'book = "Work"']] as const) {
    writeFileSync(join(device.home, "config.toml"), `${line}\ntoken = "${token}"\n`);
    assert.throws(() => device.run("--book", other, "sync", "init", url), /refused the token/);
    if (book === "default") device.run("sync", "init", url);
  }
  device.run("--book", "team", "sync", "init", url, "--token", teamToken);
  assert.equal(json(device, "--book", "team", "sync").pulled, 0);
  assert.ok(tokenIn("team").includes(teamToken) && !tokenIn("team").includes(token));
});

test("a standing token gives way to one that is named, and does not follow to another server", async (t) => {
  const data = scratchFolder();
  const [device] = await devicesOn(t, data);
  const tokens = (): string => Buffer.from(invite(device).slice(8), "base64url").toString();
  const [old, fresh] = [administer(data, "token", "create"), administer(data, "token", "create")];
  device.env.WAYBOOK_TOKEN = old;
  assert.ok(tokens().includes(old));
  administer(data, "token", "revoke", old.split("_")[1] ?? "");
  device.run("sync", "rekey", "--token", fresh);
  assert.ok(tokens().includes(fresh));

  device.env.WAYBOOK_TOKEN = administer(data, "token", "create");
  assert.ok(tokens().includes(device.env.WAYBOOK_TOKEN));
  const [colleague] = await devicesOn(t, scratchFolder());
  device.run("sync", "join", invite(colleague));
  assert.equal(invite(device), invite(colleague));
  device.run("sync");
});

test("a rekey finishes although the log holds an entry under a foreign key", async (t) => {
  const [a] = await devicesOn(t, scratchFolder());
  add(a, "The ferry leaves at six");
  await appendForeignEntry(json(a, "sync", "status").remote);

  assert.equal(json(a, "sync", "rekey").set_aside, 1);
  add(a, "After the rekey");
  assert.deepEqual(texts(newcomer(a)), ["After the rekey", "The ferry leaves at six"]);
});

test("a full space takes a rekey, and an erasure of what never found room", async (t) => {
  const [a, b] = await devicesOn(t, scratchFolder(), "--quota", "1");
  addBacklog(a, 1500, 100);
  a.run("sync");
  for (let bytes = 1 << 16; bytes > 16; ) {
    const last = add(a, String(Math.random()).padEnd(bytes, "x"));
    try {
      a.run("sync");
    } catch {
      a.run("erase", last, "--yes");
      assert.equal(json(a, "sync", "status").waiting, 0);
      bytes /= 8;
    }
  }
  const before = readFileSync(join(a.home, "sync.json"));
  a.run("sync", "rekey");
  assert.notDeepEqual(readFileSync(join(a.home, "sync.json")), before);
  b.run("sync", "join", invite(a));
  assert.deepEqual(texts(b), texts(a));
  b.run("sync", "verify");
});
