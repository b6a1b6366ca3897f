// Getting the server's key, from the address that it prints or from the user.

import { addressWith, isPlace, replace } from "../core/address.js";
import { checkServer } from "../core/live.js";
import { keepKey, request } from "../core/server.js";
import { field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { paragraph, withCode } from "../parts/elements.js";
import { useState } from "../vendor/hooks.js";

const LAST_PLACE = "waybook-place";

/** A fragment reaches no server and no log. It gives way at once to where this tab was. */
export function takeKeyFromAddress() {
  if (isPlace()) return;
  keepKey(location.hash);
  replace(sessionStorage.getItem(LAST_PLACE) ?? addressWith({}));
  sessionStorage.removeItem(LAST_PLACE);
}

export function noteLastPlace() {
  sessionStorage.setItem(LAST_PLACE, addressWith({}));
}

/** It opens over any other dialog, which keeps what was typed. */
export function Unlock() {
  const [key, setKey] = useState("");
  async function submit() {
    keepKey(key);
    await request("GET", "/api/stamp");
    await checkServer();
  }
  return dialog(
    { title: "This page needs its key", verb: "Open", submit, close: null },
    paragraph("", withCode("Open the address that `waybook serve` printed, or paste it here.")),
    field("API key", key, setKey, { type: "password", required: true }),
  );
}
