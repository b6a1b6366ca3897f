// What a user can do to a memory. Buttons and keys both end up here.

import { call, memoryPath } from "./api.js";
import { field, showDialog } from "./dialogs.js";
import { box, h } from "./dom.js";
import { count, memories } from "./format.js";
import { addressOf, announceChange, openMemory, place } from "./navigation.js";
import { toast } from "./toast.js";

/**
 * @param {string} key
 * @param {object} updates
 * @returns {Promise<Written>}
 */
export async function update(key, updates) {
  return call("PUT", memoryPath(key), updates).finally(announceChange);
}

/** @param {string[]} keys */
export async function remove(...keys) {
  for (const key of keys) await call("DELETE", memoryPath(key));
  if (keys.includes(place().key)) openMemory("");
  toast("Moved to the trash", () => Promise.all(keys.map((key) => update(key, { deleted: false }))));
  announceChange();
}

/** @param {string} key */
export async function restore(key) {
  await update(key, { deleted: false });
  toast("Restored", () => call("DELETE", memoryPath(key)));
}

/** @param {Memory} memory */
export async function toggleArchived({ content_hash: key, state }) {
  const archived = state !== "archived";
  await update(key, { archived });
  toast(archived ? "Archived: agents no longer find it" : "Back in search", () => update(key, { archived: !archived }));
}

/**
 * @param {string} key
 * @param {-1 | 0 | 1} rating
 */
export async function rate(key, rating) {
  await call("POST", `/api/quality/memories/${encodeURIComponent(key)}/rate`, { rating });
  announceChange();
}

/** @param {string} [key] Without one, all that is in the trash. */
export async function erase(key) {
  const which = key ? { content_hashes: [key] } : { trash: true };
  /** @type {() => Promise<Erased>} */
  const preview = () => call("POST", "/api/erase", { ...which, dry_run: true });
  const reach = await preview();
  const along = [
    reach.related > 0 && count(reach.related, "earlier version or summary", "earlier versions and summaries"),
    reach.links > 0 && count(reach.links, "link"),
  ].filter(Boolean);
  showDialog({
    title: `Erase ${memories(reach.memories)} for good?`,
    body: [
      h("p", {}, "This reaches every device, and cannot be undone."),
      along.length > 0 && h("p", {}, `It also erases ${along.join(" and ")}.`),
      reach.backups.length > 0 && h("p", {}, `These backups are yours to remove: ${reach.backups.join(", ")}`),
    ],
    verb: "Erase",
    isDestructive: true,
    async submit() {
      if ((await preview()).memories !== reach.memories) throw new Error("the trash has changed meanwhile; look again");
      await call("POST", "/api/erase", which);
      openMemory("");
      toast("Erased");
      announceChange();
    },
  });
}

/** @param {Memory} [memory] The whole memory to edit, or none to add one. */
export function edit(memory) {
  const project = memory?.metadata.project;
  const inputs = {
    content: h("textarea", { value: memory?.content ?? "", rows: 6, required: true, dir: "auto" }),
    tags: h("input", { value: memory?.tags.join(", ") ?? "", placeholder: "pets, travel" }),
    type: h("input", { value: memory?.memory_type ?? "", placeholder: "note" }),
    project: h("input", { value: typeof project === "string" ? project : "" }),
  };
  const read = () => ({
    content: inputs.content.value,
    tags: inputs.tags.value,
    memory_type: inputs.type.value.trim(),
    project: inputs.project.value.trim(),
  });
  const before = read();
  const hint = memory
    ? "A new text becomes a new version. The old one stays as history."
    : "One fact, in words that make sense on their own.";
  showDialog({
    title: memory ? "Edit memory" : "New memory",
    body: [
      field("Text", inputs.content),
      h("p", { className: "muted small" }, hint),
      field("Tags", inputs.tags),
      box("fields", field("Type", inputs.type), field("Project", inputs.project)),
    ],
    verb: "Save",
    async submit() {
      const updates = changes(before, read());
      if (memory && Object.keys(updates).length === 0) return;
      /** @type {Written} */
      const written = await (memory ? update(memory.content_hash, updates) : call("POST", "/api/memories", read()));
      toast(outcome(written));
      location.hash = addressOf("memories", written.content_hash);
      announceChange();
    },
  });
}

/**
 * Only what the user changed, so that whatever an agent changed meanwhile holds.
 * @template {Record<"content" | "tags" | "memory_type" | "project", string>} Form
 * @param {Form} before
 * @param {Form} after
 */
function changes(before, after) {
  const split = (/** @type {string} */ tags) => tags.split(",").map((tag) => tag.trim());
  const [had, has] = [split(before.tags), split(after.tags)];
  return {
    ...(after.content !== before.content && { content: after.content }),
    ...(after.memory_type !== before.memory_type && { memory_type: after.memory_type || "note" }),
    ...(after.project !== before.project &&
      (after.project ? { metadata: { project: after.project } } : { remove_metadata: ["project"] })),
    ...(has.some((tag) => tag && !had.includes(tag)) && { add_tags: has.filter((tag) => !had.includes(tag)) }),
    ...(had.some((tag) => tag && !has.includes(tag)) && { remove_tags: had.filter((tag) => !has.includes(tag)) }),
  };
}

/** @param {Written} written */
function outcome({ success, credential, near_duplicates }) {
  if (!success) return "That text is stored already";
  if (credential) return `Saved. It seems to hold a credential (${credential}): if so, delete and erase it`;
  if (near_duplicates.length > 0) return `Saved. It is very like ${count(near_duplicates.length, "other")}`;
  return "Saved";
}
