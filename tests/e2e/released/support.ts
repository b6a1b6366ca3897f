// The first release's programs, and the logs through which they meet the new ones.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { resolve } from "node:path";
import type { TestContext } from "node:test";

import { ownServer } from "../devices.ts";
import { deviceWithoutModel, type Json } from "../serving.ts";
import { type Device, eventually, scratchFolder, stop } from "../support.ts";

export const releasedPrograms = variable("RELEASED_PROGRAMS");

function variable(name: string): string {
  const value = process.env[name];
  assert.ok(value, `${name} is not set; use tests/compat`);
  return value;
}

export function releasedDevice(): Device {
  return deviceWithoutModel(resolve(releasedPrograms, "waybook"));
}

/** Each starts a server for the length of a test, and gives its address. */
export const logs: Record<string, (t: TestContext) => Promise<string>> = {
  "the released server": (t) => ownServer(t, releasedPrograms),
  "the new server": ownServer,
  "Turso's server": tursoServer,
};

async function tursoServer(t: TestContext): Promise<string> {
  const port = await claimPort(t);
  const flags = ["server.db", "--sync-server", `127.0.0.1:${port}`];
  const server = spawn(variable("TURSODB"), flags, { cwd: scratchFolder(), stdio: ["ignore", "ignore", "pipe"] });
  let printed = "";
  server.stderr.on("data", (chunk: Buffer) => (printed += chunk.toString()));
  t.after(() => stop(server));
  await eventually("Turso's server listens", () => {
    assert.equal(server.exitCode, null, `Turso's server ended: ${printed}`);
    return listens(port);
  });
  return `libsql+http://127.0.0.1:${port}`;
}

/** The system hands out no port in this range by itself, and tests claim one by holding the next. */
async function claimPort(t: TestContext): Promise<number> {
  for (let port = 20_000; ; port += 2) {
    const claim = createServer().listen(port + 1, "127.0.0.1");
    t.after(() => claim.close());
    if ((await succeeds(once(claim, "listening"))) && !(await listens(port))) return port;
  }
}

function listens(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return succeeds(once(socket, "connect")).finally(() => socket.destroy());
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(Boolean, () => false);
}

const RELEASED_FIELDS = `kind format version content_hash content tags memory_type metadata created_at updated_at
  superseded_by archived_at trashed_at ratings last_used sources state id from to type valid_from valid_until
  recorded_at invalidated_at strength context`.split(/\s+/);

/** The export, without the fields that later releases added. */
export function releasedFields(device: Device): Json[] {
  const lines = device.run("export").trimEnd().split("\n");
  const kept = (line: string): [string, unknown][] =>
    Object.entries(JSON.parse(line)).filter(([name]) => RELEASED_FIELDS.includes(name));
  return lines.map((line) => Object.fromEntries(kept(line)));
}
