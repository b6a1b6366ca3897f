// Sync through links that are slow, far or broken. The tests mostly wait, so they run side by side.
import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { describe, test, type TestContext } from "node:test";

import { addBacklog, agentOn, countOf, finds, keepWriting, share } from "./devices.ts";
import { Link } from "./link.ts";
import { administer, ownServer, token, tursoServer } from "./logs.ts";
import { deviceWithoutModel } from "./serving.ts";
import { call, type Device, eventually, programs, scratchFolder } from "./support.ts";

/** Two devices that share a log, the far one through a link. */
async function farAndNear(t: TestContext, url: string, fill?: (far: Device, near: Device) => void): Promise<[Link, Device, Device]> {
  const [far, near] = [deviceWithoutModel(), deviceWithoutModel()];
  share(url, far, near);
  fill?.(far, near);
  const link = await Link.to(t, url);
  far.moveTo(link.url);
  return [link, far, near];
}

describe("sync", { concurrency: true }, () => {
  test("pushes a backlog over a slow link, and a new note first", async (t) => {
    const [link, far, near] = await farAndNear(t, await ownServer(t), (far) => addBacklog(far, 150, 4000));
    link.quality = { kilobits: 64 };
    const [there, here] = [await agentOn(t, near), await agentOn(t, far)];
    await eventually("the push is under way", () => link.up.bytes > 10_000);
    await call(here, "memory_store", { content: "A note: heron" });
    await eventually("the note arrives", () => finds(there, "heron"));
    assert.ok((await countOf(there)) < 150);
    await eventually("the backlog arrives", async () => (await countOf(there)) === 151);
  });

  test("pulls a backlog over a slow link, and notes pass it both ways", async (t) => {
    const [link, far, near] = await farAndNear(t, await ownServer(t), (_, near) => addBacklog(near, 150, 4000));
    link.quality = { kilobits: 64 };
    await near.runAside("sync");
    const [there, here] = [await agentOn(t, near), await agentOn(t, far)];
    await eventually("the pull is under way", () => link.down.bytes > 10_000);
    await call(here, "memory_store", { content: "A note: heron" });
    await call(there, "memory_store", { content: "A note: otter" });
    await eventually("both notes arrive", async () => (await finds(there, "heron")) && finds(here, "otter"));
    assert.ok((await countOf(here)) < 150);
    await eventually("the backlog arrives", async () => (await countOf(here)) === 152);
  });

  test("moves one memory that takes over a minute, in either direction", async (t) => {
    const transfer = async (isUp: boolean): Promise<void> => {
      const fill = (far: Device, near: Device): void => addBacklog(isUp ? far : near, 1, 560_000);
      const [link, far, near] = await farAndNear(t, await ownServer(t), fill);
      link.quality = { kilobits: 64 };
      await near.runAside("sync");
      assert.match(await far.runAside("sync"), isUp ? /pushed 1/ : /Pulled 1/);
    };
    await Promise.all([true, false].map(transfer));
  });

  test("sends a backlog once, while another device keeps writing", async (t) => {
    const [link, far, near] = await farAndNear(t, await ownServer(t), (far) => addBacklog(far, 250, 10_000));
    link.quality = { roundTripMs: 150, kilobits: 5000 };
    keepWriting(t, await agentOn(t, near), 1000);
    assert.match(await far.runAside("sync"), /pushed 250/);
    assert.ok(link.up.bytes < 1.3 * 2_500_000, `${link.up.bytes} bytes`);
  });

  test("gets a note to a distant Turso, against ten writes a second", async (t) => {
    const [link, far, near] = await farAndNear(t, await tursoServer(t), (far) => addBacklog(far, 1, 100));
    link.quality = { roundTripMs: 600 };
    const busy = await agentOn(t, near);
    keepWriting(t, busy, 100);
    await eventually("the other device writes", async () => (await countOf(busy)) > 10);
    assert.match(await far.runAside("sync"), /pushed 1/);
    assert.ok(link.up.bytes < 30_000, `${link.up.bytes} bytes`);
  });

  test("gets through a link that cuts every connection", async (t) => {
    const fill = (...devices: Device[]): void => devices.forEach((device) => addBacklog(device, 100, 4000));
    const [link, far, near] = await farAndNear(t, await ownServer(t), fill);
    link.quality = { cutAfter: 50_000 };
    const [there, here] = [await agentOn(t, near), await agentOn(t, far)];
    await eventually("both have all", async () => (await countOf(here)) + (await countOf(there)) === 400);
  });

  test("gives up on a connection that has gone silent, and goes on", async (t) => {
    const [link, far] = await farAndNear(t, await ownServer(t), (far) => addBacklog(far, 100, 4000));
    link.quality = { stallAfter: 100_000 };
    const syncing = far.runAside("sync");
    await eventually("the upload stalls", () => link.stalls > 0);
    link.quality = {};
    assert.match(await syncing, /Pulled 0, pushed 100/);
  });

  test("goes on for one tenant while twenty uploads of others stall", async (t) => {
    const data = scratchFolder();
    const url = await ownServer(t, programs, data);
    for (const space of ["a", "b", "c", "d", "e"]) {
      const bearer = administer(data, "token", "create", "--space", space);
      for (let upload = 0; upload < 4; upload++) {
        const socket = connect(Number(new URL(url).port), "127.0.0.1");
        t.after(() => socket.destroy());
        const head = `POST /v1/append HTTP/1.1\r\nauthorization: Bearer ${bearer}\r\ncontent-length: 3000000\r\n\r\n`;
        await new Promise((sent) => socket.write(head + "x".repeat(1000), sent));
        socket.on("data", () => assert.fail("the server gave up on it first"));
      }
    }
    const device = deviceWithoutModel();
    addBacklog(device, 100, 4000);
    assert.match(await device.runAside("sync", "init", url, "--token", token), /pushed 100/);
  });

  test("brings an agent's brief up to date, and a silent link only delays it", async (t) => {
    const [link, far, near] = await farAndNear(t, await ownServer(t));
    await near.runAside("add", "Always answer in French", "--type", "preference");
    await near.runAside("sync");
    const brief = (): Promise<string> => far.runAside("hook", "start");
    await eventually("the brief has it", async () => (await brief()).includes("in French"));
    link.quality = { stallAfter: 0 };
    await eventually("there is a brief without the log", async () => (await brief()).includes("in French"));
    assert.ok(link.stalls > 0);
  });

  test("uses a SOCKS proxy", async (t) => {
    const port = Number(new URL(await ownServer(t)).port);
    const proxy = createServer(async (socket) => {
      socket.on("error", () => socket.destroy());
      // It accepts a greeting, and then a request for any name.
      for (const answer of [[5, 0], [5, 0, 0, 1, 0, 0, 0, 0, 0, 0]]) {
        await once(socket, "data");
        socket.write(Buffer.from(answer));
      }
      socket.pipe(connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    t.after(() => proxy.close());
    const device = deviceWithoutModel();
    for (const name of Object.keys(device.env).filter((it) => /_proxy$/i.test(it))) Reflect.deleteProperty(device.env, name);
    device.env.ALL_PROXY = `socks5h://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    assert.match(await device.runAside("sync", "init", "http://sync.invalid", "--allow-http", "--token", token), /Pulled/);
  });
});
