// Failures in plain words, each with what to do.

import { shortKey } from "./format.js";
import { Refusal } from "./server.js";

const KEPT = "What you typed is kept, and this page goes on by itself.";

export const TROUBLE = {
  lost: `The server cannot be reached. Start it again with \`waybook serve\`. ${KEPT}`,
  stuck: `The server does not answer. If it was paused, as by Ctrl-Z, resume it, or else start \`waybook serve\` again. ${KEPT}`,
  locked: "The key is missing or wrong. Use the address that `waybook serve` printed last.",
};

/** The server's words for programs, with ours for people. The first that fits is taken. */
const REWORDED = /** @type {const} */ ([
  [/^invite: /, "That is not a whole invite. Ask for it again, and paste all of it."],
  [/^(memory|chat) not found|no such route/, "It is not here. It may have been erased, here or on another device."],
  [/^memory .* is already deleted/, "It is in the trash. Restore it there to use it again."],
  [/needs the \w+ scope/, "This page’s key may not do that. Open the address that `waybook serve` printed."],
  [/^content: .*blank/, "The text is blank. Write something to remember."],
  [/^book: no shared book/, "This device has no such shared book. Choose another under Books."],
]);

/** @param {unknown} error Commands in the result stand in backticks. */
export function failure(error) {
  if (!(error instanceof Refusal)) return sentence(error instanceof Error ? error.message : String(error));
  if (error.status === 0) return TROUBLE.lost;
  if (error.status === 401) return TROUBLE.locked;
  const ours = REWORDED.find(([pattern]) => pattern.test(error.message))?.[1];
  const usual = error.status >= 500 ? "try again; if it goes on, run `waybook doctor`" : "";
  return ours ?? [error.message || "the server failed", error.remedy || usual].filter(Boolean).map(sentence).join(" ");
}

/** @param {string} text From the server, without its argument's name, error numbers and whole hashes. */
export function sentence(text) {
  const bare = text
    .replace(/^[a-z_]+: /, "")
    .replace(/ \(os error \d+\)/g, "")
    .replace(/\b[0-9a-f]{64}\b/g, shortKey);
  const startsWithName = /^\S*[./]/.test(bare);
  return (startsWithName ? bare : bare.charAt(0).toUpperCase() + bare.slice(1)).replace(/[^.?!]$/, "$&.");
}
