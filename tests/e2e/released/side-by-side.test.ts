// People upgrade one machine at a time.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { add, apart, converge, found, json, share, texts } from "../devices.ts";
import { ownServer } from "../logs.ts";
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
    converge(released, fresh);
  };
  ingest(released, "six");
  ingest(fresh, "nine");
  assert.deepEqual(texts(released), [tides, `${ferry} nine.`]);
  assert.deepEqual(releasedFields(fresh), releasedFields(released));
});
