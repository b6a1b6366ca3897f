import assert from "node:assert/strict";
import { test } from "node:test";

import { programs } from "./support.ts";
import { frozenSurface, surfaceOf } from "./surface.ts";

test("every released command, flag, tool, argument and route is still there, and needs nothing more", async (t) => {
  const [released, current] = [frozenSurface(), await surfaceOf(t, programs)];
  const isDemand = (item: string): boolean => item.includes(" requires ");
  const missing = released.filter((item) => !isDemand(item) && !current.includes(item));
  assert.deepEqual(missing, []);

  const isReleased = (owner: string): boolean => released.some((item) => `${item} `.startsWith(`${owner} `));
  const demands = current.filter((item) => isDemand(item) && !released.includes(item));
  const newDemands = demands.filter((item) => isReleased(item.replace(/ requires .*/, "")));
  assert.deepEqual(newDemands, []);
});
