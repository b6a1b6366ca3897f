// The keys of programs, and the grants of remote clients.

import { ownBook, useLoaded } from "../core/book.js";
import { useDraft } from "../core/drafts.js";
import { date, listed } from "../core/format.js";
import { button, copyable, field, menu } from "../parts/controls.js";
import { closeDialog, dialog, showDialog, shownDialog } from "../parts/dialog.js";
import { box, emptyState, heading, paragraph, span, whenLoaded } from "../parts/elements.js";
import { toast } from "../parts/toast.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const SCOPES = {
  read: "Read: search and list",
  write: "Write: also store, edit and delete",
  admin: "Admin: also erase, and see invites",
};
/** Keys are not in the book, so nothing tells the page when they change. */
const LOOK_EVERY_MS = 3000;

export function Keys() {
  const [looks, setLooks] = useState(0);
  useEffect(() => clearTimeout.bind(null, setTimeout(setLooks, LOOK_EVERY_MS, looks + 1)), [looks]);
  /** @type {Answer<{ keys: Key[] }>} */
  const answer = useLoaded(() => ownBook.read("GET", "/api/keys"), looks);
  const none = emptyState(
    "No keys, beside the server’s own",
    "Give each program its own, with no more rights than it needs.",
  );
  return [
    heading(
      "Keys",
      "Who may reach this server. Remote clients that you approve are listed too.",
      answer.data && button("New key…", () => shownDialog.set(h(NewKey, null))),
    ),
    whenLoaded(answer, ({ keys }) => (keys.length > 0 ? h("ul", { class: "table" }, keys.map(entry)) : none)),
  ];
}

/** @param {Key} key */
function entry({ name, scope, created_at, client }) {
  async function submit() {
    await ownBook.change("POST", "/api/keys/revoke", { name });
    closeDialog();
    toast(`Revoked ${name}`);
  }
  const ask = () =>
    showDialog(
      { title: `Revoke ${name}?`, verb: "Revoke", submit, isDestructive: true },
      paragraph("", "Its next request is refused. This cannot be undone."),
    );
  return h(
    "li",
    { key: name, class: "line" },
    box("", name, paragraph("muted small", listed([client !== null && `Granted to ${client}`, date(created_at)]))),
    span("badge", scope),
    button("Revoke…", ask, { class: "small danger", "aria-label": `Revoke ${name}` }),
  );
}

function NewKey() {
  const [typed, setTyped] = useDraft("key", { name: "", scope: "read" });
  async function submit() {
    /** @type {{ key: string }} */
    const { key } = await ownBook.change("POST", "/api/keys", typed);
    setTyped();
    showDialog(
      { title: `The key for ${typed.name}` },
      paragraph("", "Copy it now. It is not shown again."),
      copyable(key),
    );
  }
  return dialog(
    { title: "New key", verb: "Create", submit },
    field("Name", typed.name, (name) => setTyped({ ...typed, name }), {
      required: true,
      maxLength: 64,
      placeholder: "dashboard",
    }),
    h(
      "label",
      { class: "field" },
      "Scope",
      menu("Scope", typed.scope, Object.entries(SCOPES), (scope) => setTyped({ ...typed, scope })),
    ),
  );
}
