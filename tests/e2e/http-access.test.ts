import assert from "node:assert/strict";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { deviceWithoutModel, Served } from "./serving.ts";

const ping = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });

test("every route but the liveness check needs the key, in a header", async (t) => {
  const served = await Served.start(t, deviceWithoutModel());
  const { paths } = JSON.parse((await served.send("GET", "/openapi.json")).text);
  for (const [template, methods] of Object.entries<object>({ ...paths, "/mcp": { post: {} } })) {
    for (const method of Object.keys(methods)) {
      const { status } = await served.send(method, template.replace(/\{.*\}/, "abcd"));
      assert.equal(status, template === "/api/health" ? 200 : 401, `${method} ${template}`);
    }
  }
  const status = async (headers: Record<string, string>, query = ""): Promise<number> =>
    (await served.send("GET", `/api/tags${query}`, headers)).status;
  assert.equal(await status({ Authorization: `bearer ${served.key}` }), 200);
  assert.equal(await status({ "X-API-Key": served.key.slice(1) }), 401);
  assert.equal(await status({ "X-API-Key": "" }), 401);
  assert.equal(await status({}, `?api_key=${served.key}`), 401);
});

test("other sites are refused, with the key or without one", async (t) => {
  for (const flags of [[], ["--anonymous"]]) {
    const served = await Served.start(t, deviceWithoutModel(), ...flags);
    const statuses = async (headers: Record<string, string>): Promise<number[]> => {
      const all = { "X-API-Key": served.key, ...headers };
      return [(await served.send("GET", "/api/tags", all)).status, (await served.send("POST", "/mcp", all, ping)).status];
    };
    const foreign: Record<string, string>[] = [
      { Host: "example.com" },
      { Host: "localhost.example.com" },
      { Host: "example.com", Origin: "http://example.com" },
      { Origin: "http://example.com" },
      { Origin: "http://127.0.0.1:1" },
      { Origin: "null" },
      { "Sec-Fetch-Site": "same-site" },
    ];
    for (const headers of foreign) assert.deepEqual(await statuses(headers), [403, 403], JSON.stringify(headers));
    assert.deepEqual(await statuses({ Origin: served.url }), [200, 200]);
    assert.deepEqual(await statuses({ Host: "localhost:9000", Origin: "http://localhost:9000" }), [200, 200]);

    const { headers } = await served.send("GET", "/");
    assert.match(`${headers["content-security-policy"]}`, /default-src 'none'.*frame-ancestors 'none'/);
    assert.deepEqual([headers["set-cookie"], headers["access-control-allow-origin"]], [undefined, undefined]);
  }
});

test("a made key is private and outlives a restart, and a signal ends the server cleanly", async (t) => {
  const device = deviceWithoutModel();
  device.env.WAYBOOK_LOG = "trace";
  const keys = new Set<string>();
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const served = await Served.start(t, device);
    let log = "";
    served.process.stderr?.on("data", (chunk) => (log += chunk));
    await served.store(`Stored before ${signal}`);
    served.process.kill(signal);
    assert.deepEqual(await once(served.process, "close"), [0, null]);
    assert.ok(!log.includes(served.key));
    keys.add(served.key);
  }
  assert.match([...keys].join(), /^[0-9a-f]{48}$/);
  assert.equal(statSync(join(device.home, "api-key")).mode & 0o077, 0);
});

test("a given key is used and not printed, and a named host is let in", async (t) => {
  const device = deviceWithoutModel();
  device.env.WAYBOOK_API_KEY = "a key of my own";
  const served = await Served.start(t, device, "--allow-host", "memory.example");
  assert.equal(served.page, `${served.url}/`);
  const headers = { "X-API-Key": "a key of my own", Host: "memory.example", Origin: "https://memory.example" };
  assert.equal((await served.send("GET", "/api/tags", headers)).status, 200);
  assert.throws(() => device.run("serve", "--listen", new URL(served.url).host), /cannot listen on/);
  assert.throws(() => device.run("serve", "--anonymous", "--listen", "0.0.0.0:0"), { status: 2, stderr: /loopback/ });
});
