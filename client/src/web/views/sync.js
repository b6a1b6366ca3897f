// The state of sync, and the invite for another device.

import { call } from "../api.js";
import { showDialog } from "../dialogs.js";
import { box, button, copyable, facts, h, heading, render, span } from "../dom.js";
import { count, failure, moment } from "../format.js";
import { announceChange } from "../navigation.js";
import { toast } from "../toast.js";

export const SYNC_STATES = {
  off: "Sync is not set up",
  synced: "Up to date",
  waiting: "Changes are waiting",
  failing: "Sync is failing",
};

const cards = box("stack");

/** @type {View} */
export const syncView = {
  element: h("section", {}, heading("Sync", "Your devices merge through a log that only they can read."), cards),
  refresh: ({ sync }) => render(cards, sync, () => (sync.state === "off" ? setUp() : [status(sync), invitation()])),
};

/** @param {SyncStatus} sync */
function status({ state, remote, waiting, set_aside, set_aside_remedy, last_success, last_error }) {
  /** @type {(what: string, remedy: string) => HTMLElement} */
  const problem = (what, remedy) => box("notice urgent", h("strong", {}, what), h("p", {}, failure(remedy)));
  return box(
    "card",
    h("h2", {}, span(`dot ${state}`), SYNC_STATES[state]),
    last_error && problem(failure(last_error.message), last_error.remedy),
    set_aside_remedy && problem(`${count(set_aside, "log entry", "log entries")} cannot be read`, set_aside_remedy),
    facts([
      ["Remote", remote],
      ["Waiting", waiting > 0 ? `${count(waiting, "change")}, safe on this device` : "Nothing"],
      ["Last success", last_success ? moment(last_success) : "Never"],
      ["Last failure", last_error && moment(last_error.at)],
    ]),
    button("Sync now", syncNow),
  );
}

async function syncNow() {
  /** @type {{ pulled: number, pushed: number }} */
  const { pulled, pushed } = await call("POST", "/api/sync").finally(announceChange);
  toast(`Pulled ${pulled}, pushed ${pushed}`);
}

function invitation() {
  return box(
    "card",
    h("h2", {}, "Add a device"),
    h("p", {}, "The invite holds your key: whoever has it can read and change every memory. It is also your recovery secret."),
    button("Show the invite", showInvite),
  );
}

/** It is fetched only now, and leaves the page with the dialog. */
async function showInvite() {
  /** @type {{ invite: string }} */
  const { invite } = await call("POST", "/api/sync/invite");
  const advice = h("p", {}, "On the other device, run ", h("code", {}, "waybook sync join -"), " and paste this:");
  showDialog({ title: "Your invite", body: [advice, copyable(invite)] });
}

function setUp() {
  return [
    box(
      "card",
      h("h2", {}, span("dot off"), SYNC_STATES.off),
      h("p", {}, "Your memories are on this device alone. To share them, name a Turso database or a Waybook server:"),
      copyable("waybook sync init URL --token TOKEN"),
      h("p", {}, "If another device syncs already, join it with its invite:"),
      copyable("waybook sync join -"),
    ),
  ];
}
