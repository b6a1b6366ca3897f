// Ticking many memories of a list, and changing them at once.

import { addressWith, place, replace } from "../core/address.js";
import { useBook } from "../core/book.js";
import { useDraft } from "../core/drafts.js";
import { memories } from "../core/format.js";
import { button, field } from "../parts/controls.js";
import { closeDialog, dialog, shownDialog } from "../parts/dialog.js";
import { box, paragraph } from "../parts/elements.js";
import { useProgress } from "../parts/progress.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { erase } from "./erasing.js";
import { archive, refile, restore, settingMetadata, tagsIn, trash } from "./filing.js";
import { shareButton } from "./sharing.js";

/** @type {ReadonlySet<string>} */
const NONE = new Set();

/** @param {Book} book */
export function selectButton(book) {
  const isOn = place.value.select !== "";
  const onClick = () => replace(addressWith({ select: isOn ? "" : "1" }));
  return book.mayWrite && h("button", { "aria-pressed": isOn, onClick }, "Select");
}

/**
 * What is ticked stays so from page to page, but not under other filters, which would hide it.
 * @param {() => Promise<string[]>} allKeys Of all pages.
 */
export function useSelection(allKeys) {
  const list = addressWith({ key: "", in: "", edit: "", page: "", more: "" });
  const book = useBook();
  const [ticked, setTicked] = useState({ list, keys: NONE });
  const [bar, watch] = useProgress();
  const [isOn, chosen] = [place.value.select !== "", ticked.list === list ? ticked.keys : NONE];
  const choose = (/** @type {Iterable<string>} */ keys) => setTicked({ list, keys: new Set(keys) });
  const keys = [...chosen];
  const clear = () => choose([]);

  /** @param {Memory} memory */
  function tick({ content_hash: key, content }) {
    const onChange = () => choose(chosen.has(key) ? keys.filter((other) => other !== key) : [...keys, key]);
    return (
      isOn &&
      h("input", {
        type: "checkbox",
        "aria-label": `Select ${content.slice(0, 60)}`,
        checked: chosen.has(key),
        onChange,
      })
    );
  }
  /** @type {(label: string, act: (sending: Sending) => Promise<void>) => Children} */
  const action = (label, act) => button(label, () => watch(act).then(clear), { name: label.toLowerCase() });
  const inTrash = () => [
    action("Restore", (sending) => restore(book, keys, sending)),
    book.mayErase && button("Erase…", () => erase(book, keys, clear), { class: "danger" }),
  ];
  const outside = () => [
    button("Change…", () => shownDialog.set(h(Change, { book, keys, clear }))),
    action("Archive", (sending) => archive(book, keys, true, sending)),
    place.value.archived && action("Unarchive", (sending) => archive(book, keys, false, sending)),
    shareButton(book, keys),
    action("Delete", (sending) => trash(book, keys, sending)),
  ];
  const controls = [
    h("strong", { role: "status" }, `${keys.length.toLocaleString()} selected`),
    button("Select all", async () => choose(await allKeys()), { class: "quiet" }),
    keys.length > 0 && [
      button("None", clear, { class: "quiet" }),
      box("buttons", place.value.view === "trash" ? inTrash() : outside()),
    ],
  ];
  return { tick, bar: isOn && box("selection", bar ?? controls) };
}

/** @param {{ book: Book, keys: string[], clear: () => void }} props */
function Change({ book, keys, clear }) {
  const [typed, setTyped] = useDraft(`change/${book.name}`, { add: "", remove: "", type: "", project: "" });
  const [bar, watch] = useProgress();
  /** @type {(label: string, name: keyof typeof typed) => Children} */
  const input = (label, name) => field(label, typed[name], (text) => setTyped({ ...typed, [name]: text }));

  async function submit() {
    const [project, memory_type] = [typed.project.trim(), typed.type.trim()];
    const updates = {
      add_tags: tagsIn(typed.add),
      remove_tags: tagsIn(typed.remove),
      memory_type,
      ...(project && settingMetadata({ project })),
    };
    await watch((sending) => refile(book, keys, updates, "Changed", sending));
    clear();
    setTyped();
    closeDialog();
  }
  return dialog(
    { title: `Change ${memories(keys.length)}${book.mention}`, verb: "Change", submit },
    box("fields", input("Add tags", "add"), input("Remove tags", "remove")),
    box("fields", input("Set the type", "type"), input("Move to the project", "project")),
    paragraph("muted small", "What you leave blank stays as it is."),
    bar,
  );
}
