// The state of a book's sync, and its invite.

import { shelf, useBook, useGet } from "../core/book.js";
import { sentence } from "../core/failure.js";
import { count, moment } from "../core/format.js";
import { button, copyable, field } from "../parts/controls.js";
import { showDialog } from "../parts/dialog.js";
import { box, card, facts, heading, notice, paragraph, span, whenLoaded, withCode } from "../parts/elements.js";
import { useProgress } from "../parts/progress.js";
import { toast } from "../parts/toast.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

export const SYNC_STATES = {
  off: "Sync is not set up",
  synced: "Up to date",
  waiting: "Changes are waiting",
  failing: "Sync is failing",
};

export function Sync() {
  const book = useBook();
  /** @type {Answer<SyncStatus>} */
  const answer = useGet("/api/sync");
  const invitation = shelf.value.scope === "admin" && h(Invitation, null);
  return box(
    "stack",
    heading(
      "Sync",
      `${book.facts?.shared ? "The members’" : "Your"} devices merge through a log that only they can read.`,
    ),
    whenLoaded(answer, (status) => (status.state === "off" ? setUp(book) : [h(Status, { status }), invitation])),
  );
}

/** @param {{ status: SyncStatus }} props */
function Status({
  status: { state, remote, is_read_only, waiting, set_aside, set_aside_remedy, last_success, last_error },
}) {
  const book = useBook();
  const [bar, watch] = useProgress();
  async function syncNow() {
    /** @type {{ pulled: number, pushed: number }} */
    const { pulled, pushed } = await watch((sending) => book.change("POST", "/api/sync", {}, sending));
    toast(`Received ${count(pulled, "change")}, and sent ${pushed.toLocaleString()}`);
  }
  return card(
    [span(`dot ${state}`), SYNC_STATES[state]],
    last_error && notice(`${sentence(last_error.message)} ${sentence(last_error.remedy)}`, "urgent"),
    set_aside_remedy &&
      notice(`${count(set_aside, "log entry", "log entries")} cannot be read. ${sentence(set_aside_remedy)}`, "urgent"),
    facts([
      ["Remote", remote],
      ["Access", is_read_only && "Read only"],
      ["Waiting", waiting > 0 ? `${count(waiting, "change")}, safe on this device` : "Nothing"],
      ["Last success", last_success ? moment(last_success) : "Never"],
      ["Last failure", last_error && moment(last_error.at)],
    ]),
    bar ?? (shelf.value.scope !== "read" && button("Sync now", syncNow)),
  );
}

/** Neither the invite nor a token is kept: they leave the page with the dialog and the view. */
function Invitation() {
  const book = useBook();
  const [token, setToken] = useState("");
  async function show() {
    /** @type {{ invite: string }} */
    const { invite } = await book.read("POST", "/api/sync/invite", { token });
    showDialog(
      { title: "Your invite" },
      paragraph("", withCode("On the other device, run `waybook sync join -` and paste this:")),
      copyable(invite),
    );
  }
  const forMember = [
    paragraph(
      "",
      "Send the invite in private: it opens this book. Give each member a token of their own, so that it can be revoked alone.",
    ),
    field("Their token", token, setToken, { type: "password", placeholder: "Without one, they get this device’s" }),
  ];
  const forDevice = paragraph(
    "",
    "The invite holds your key: whoever has it can read and change every memory. It is also your recovery secret.",
  );
  return card(
    book.facts?.shared ? "Add a member" : "Add a device",
    book.facts?.shared ? forMember : forDevice,
    button("Show the invite", show),
  );
}

/** @param {Book} book */
function setUp(book) {
  const program = book.facts && book.facts.name !== "default" ? `waybook --book ${book.facts.name}` : "waybook";
  return card(
    [span("dot off"), SYNC_STATES.off],
    paragraph("", "These memories are on this device alone. To sync them, name a Turso database or a Waybook server:"),
    copyable(`${program} sync init URL --token TOKEN`),
    paragraph("", "If another device syncs already, join it with its invite:"),
    copyable(`${program} sync join -`),
  );
}
