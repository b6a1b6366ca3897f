// The first release's programs, and the logs through which they meet the new ones.
import { resolve } from "node:path";
import type { TestContext } from "node:test";

import { ownServer, tursoServer } from "../logs.ts";
import { deviceWithoutModel, type Json } from "../serving.ts";
import { type Device, variable } from "../support.ts";

export const releasedPrograms = variable("RELEASED_PROGRAMS");

export function releasedDevice(): Device {
  return deviceWithoutModel(resolve(releasedPrograms, "waybook"));
}

/** Each starts a server for the length of a test, and gives its address. */
export const logs: Record<string, (t: TestContext) => Promise<string>> = {
  "the released server": (t) => ownServer(t, releasedPrograms),
  "the new server": ownServer,
  "Turso's server": tursoServer,
};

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
