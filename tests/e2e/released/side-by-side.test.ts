// People upgrade one machine at a time.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { add, apart, converge, found, json, share, texts } from "../devices.ts";
import { administer, ownServer, token } from "../logs.ts";
import { deviceWithoutModel } from "../serving.ts";
import { type Device, scratchFolder } from "../support.ts";
import { frozenSurface, surfaceOf } from "../surface.ts";
import { logs, releasedDevice, releasedFields, releasedPrograms } from "./support.ts";

test("the frozen surface holds all that the first release has", async (t) => {
  const frozen = frozenSurface();
  const missing = (await surfaceOf(t, releasedPrograms)).filter((item) => !frozen.includes(item));
  assert.deepEqual(missing, []);
});

for (const [name, start] of Object.entries(logs)) {
  for (const founder of ["released", "new"]) {
    test(`a ${founder} device invites the other kind through ${name}, and neither loses anything`, async (t) => {
      const [released, fresh] = [releasedDevice(), deviceWithoutModel()];
      const [one, other] = founder === "new" ? [fresh, released] : [released, fresh];
      share(await start(t), one, other);

      const [ferry, gate, secret] = ["The ferry leaves at six", "The gate is blue", "The code is zebrafish"];
      const [ferryKey = "", gateKey = "", secretKey = ""] = [ferry, gate, secret].map((text) => add(one, text));
      one.run("link", ferryKey, gateKey);
      converge(one, other);
      apart([one, other], () => {
        one.run("edit", ferryKey, "--add-tag", "boat");
        other.run("edit", ferryKey, "--add-tag", "trip");
        one.run("edit", gateKey, "--content", "The gate is red");
        other.run("erase", secretKey, "--yes");
        add(one, "Tides turn at noon", "--tag", "sea");
        add(other, "Tides turn at noon", "--tag", "moon");
        other.run("delete", add(other, "A slip of the pen"));
      });
      for (const device of [one, other]) {
        assert.deepEqual(json(device, "show", ferryKey).tags, ["boat", "trip"]);
        assert.deepEqual(found(device, "gate tides zebrafish slip"), ["The gate is red", "Tides turn at noon"]);
        assert.equal(json(device, "sync", "status").set_aside, 0);
        device.run("sync", "verify");
      }
      assert.deepEqual(releasedFields(fresh), releasedFields(released));

      one.run("sync", "rekey");
      other.run("sync", "join", one.run("sync", "invite").trim());
      add(other, "Written after the rekey");
      converge(one, other);
      assert.deepEqual(found(one, "rekey"), ["Written after the rekey"]);
      assert.deepEqual(releasedFields(fresh), releasedFields(released));
    });
  }
}

test("a released device syncs its memories beside chats, and reads them once it is upgraded", async (t) => {
  const [released, fresh] = [releasedDevice(), deviceWithoutModel()];
  const chat = (name: string): string => fileURLToPath(new URL(`../../fixtures/chats/${name}`, import.meta.url));
  share(await ownServer(t), fresh, released);
  fresh.run("chats", "import", chat("codex.jsonl"), chat("claude.json"));
  fresh.run("chats", "forget", "chat-of-codex", "--yes");
  converge(fresh, released);
  assert.equal(json(released, "sync", "status").set_aside, 0);
  assert.equal(released.run("export").trimEnd().split("\n").length, 1);
  released.run("sync", "rekey");
  fresh.run("sync", "join", released.run("sync", "invite").trim());

  fresh.run("chats", "sync", "on");
  add(released, "The gate is blue");
  add(fresh, "The ferry leaves at six");
  converge(fresh, released);
  for (const device of [fresh, released]) assert.deepEqual(texts(device), ["The ferry leaves at six", "The gate is blue"]);

  released.program = fresh.program;
  released.run("sync");
  assert.equal(json(released, "chats", "import", chat("codex.jsonl")).forgotten, 2);
  assert.equal(released.run("export"), fresh.run("export"));
});

test("each reads the other's export whole", () => {
  for (const [from, to] of [
    [releasedDevice(), deviceWithoutModel()],
    [deviceWithoutModel(), releasedDevice()],
  ] as const) {
    const [ida, vet] = [add(from, "Ida lives in Bergen", "--tag", "people"), add(from, "The vet opens at nine")];
    from.run("link", ida, vet);
    from.run("edit", ida, "--content", "Ida lives in Porto");
    const file = join(scratchFolder(), "export.jsonl");
    from.run("export", file);
    assert.equal(json(to, "import", file).rejected, 0);
    assert.deepEqual(releasedFields(to), releasedFields(from));
  }
});

test("a folder that a released device ingested is adopted, and that device follows", async (t) => {
  const [released, fresh] = [releasedDevice(), deviceWithoutModel()];
  share(await ownServer(t), released, fresh);
  const [tides, ferry] = ["High water is at noon on the outer bar.", "The ferry leaves the fourth pier at"];
  const ingest = (device: Device, hour: string): void => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "tides.md"), `---\ntags: sea\n---\n${tides}`);
    writeFileSync(join(folder, "ferry.md"), `${ferry} ${hour}.`);
    device.run("ingest", folder);
    // The other device must not see it on its own disk, where it would be a second folder.
    rmSync(folder, { recursive: true });
    converge(released, fresh);
  };
  ingest(released, "six");
  ingest(fresh, "nine");
  assert.deepEqual(texts(released), [tides, `${ferry} nine.`]);
  assert.deepEqual(releasedFields(fresh), releasedFields(released));
});

test("a released device refuses a shared book's invite, and a released server carries one", async (t) => {
  const [released, founder, member] = [releasedDevice(), deviceWithoutModel(), deviceWithoutModel()];
  founder.run("books", "create", "team", "--shared");
  founder.run("--book", "team", "sync", "init", await ownServer(t, releasedPrograms), "--token", token);
  founder.run("share", add(founder, "The ferry leaves at six"), "--to", "team");
  const invite = founder.run("--book", "team", "sync", "invite").trim();
  assert.throws(() => released.run("sync", "join", invite), /newer than this release/);
  member.run("sync", "join", invite);
  assert.deepEqual(found(member, "ferry"), ["The ferry leaves at six"]);
});

test("a released server refuses a read-only token, which it would otherwise let write", async (t) => {
  const [data, device] = [scratchFolder(), deviceWithoutModel()];
  const [reader = "", writer = ""] = [["--read-only"], []].map((flags) => administer(data, "token", "create", ...flags));
  const url = await ownServer(t, releasedPrograms, data);
  assert.throws(() => device.run("sync", "init", url, "--token", reader), /refused the token/);
  device.run("sync", "init", url, "--token", writer);
});
