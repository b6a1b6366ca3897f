// Starts the page.

import { addressOf, go, isPlace, place } from "./core/address.js";
import { Book } from "./core/book.js";
import { failure } from "./core/failure.js";
import { ignoreRepeats, keepFocus } from "./core/focus.js";
import { checkServer, keepChecking } from "./core/live.js";
import { App } from "./frame/app.js";
import { handleKey } from "./frame/keyboard.js";
import { noteLastPlace, takeKeyFromAddress } from "./frame/unlock.js";
import { toast } from "./parts/toast.js";
import { h, render } from "./vendor/preact.js";
import { addFiles } from "./views/ingest.js";

addEventListener("hashchange", () => {
  if (isPlace()) return;
  takeKeyFromAddress();
  void checkServer();
});
addEventListener("pagehide", noteLastPlace);
addEventListener("visibilitychange", checkServer);
addEventListener("keydown", handleKey);
addEventListener("unhandledrejection", (event) => toast(failure(event.reason)));
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  addFiles(new Book(place.value.book), [...event.dataTransfer.files]);
  go(addressOf("ingest"));
});

takeKeyFromAddress();
ignoreRepeats();
keepFocus();
void keepChecking();
render(h(App, null), document.body.appendChild(document.createElement("div")));
