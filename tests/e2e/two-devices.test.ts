import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { call, Device, eventually, launch, scratchFolder, stop } from "./support.ts";

const token = "a-token-for-the-tests-0123456789";
const beagle = "Our beagle gets sick in cars";

test("two devices remember, find and merge through the server, which sees nothing", async (t) => {
  const data = scratchFolder();
  const serve = (address: string): ReturnType<typeof launch> =>
    launch(
      "waybook-server",
      ["serve", "--listen", address, "--data", data],
      { WAYBOOK_SERVER_TOKEN: token },
      /listening on http:\/\/([\d.]+:\d+)\D/,
    );
  const [first, [, address = ""]] = await serve("127.0.0.1:0");
  let server = first;
  t.after(() => stop(server));

  const [laptop, desktop] = [new Device(), new Device()];
  laptop.run("model", "pull");
  laptop.run("sync", "init", `http://${address}`, "--token", token);
  desktop.run("sync", "join", laptop.run("sync", "invite").trim());
  const [here, there] = [await laptop.connect(), await desktop.connect()];
  t.after(() => Promise.all([here.close(), there.close()]));

  for (const content of ["The cat sleeps on the router", "Travel expenses are due on Friday"]) {
    await call(here, "memory_store", { content });
  }
  const stored = await call(here, "memory_store", { content: beagle, tags: ["household"] });
  const content_hash = /hash: (\w+)/.exec(stored)?.[1] ?? "";
  const ask = (): Promise<string> => call(there, "memory_search", { query: "which pet has travel nausea?" });
  await eventually("the memories arrive", async () => (await ask()).startsWith("Found 3 memories"));
  assert.match(await ask(), new RegExp(`\n1\\. ${beagle}\n   Hash: ${content_hash}\n`));

  await stop(server);
  await call(here, "memory_update", { content_hash, updates: { add_tags: ["veterinary"], metadata: { name: "Biscuit" } } });
  await call(there, "memory_update", { content_hash, updates: { tags: ["roadtrips"], metadata: { age: 4 } } });
  await call(there, "memory_store", { content: "Ginger treats help against queasiness" });
  assert.throws(() => laptop.run("sync"), /cannot be reached/);

  [server] = await serve(address);
  await eventually("the exports are equal", () => laptop.run("export") === desktop.run("export"));
  const listed = JSON.parse(await call(here, "memory_list", { content_hash })).memories[0];
  assert.deepEqual(listed.tags, ["roadtrips", "veterinary"]);
  assert.deepEqual(listed.metadata, { age: 4, name: "Biscuit" });
  assert.match(laptop.run("export"), /Ginger treats/);

  const key: string = JSON.parse(readFileSync(join(laptop.home, "sync.json"), "utf8")).key;
  const secrets = ["beagle", "queasiness", "household", "veterinary", "Biscuit", content_hash, token, key];
  const held = Buffer.concat(readdirSync(data).map((name) => readFileSync(join(data, name))));
  assert.ok(held.length > 0);
  for (const secret of [...secrets, Buffer.from(key, "hex"), Buffer.from(content_hash, "hex")]) {
    assert.ok(!held.includes(secret), `the server's files hold ${secret.toString()}`);
  }
});
