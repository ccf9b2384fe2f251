// Fetches the page again and swaps in its `data-live` parts: often while something is `data-busy`, else seldom.

import { request } from "./connection.js";
import { loadPart } from "./page.js";

const [BUSY_MS, IDLE_MS] = [1500, 15000];
const NOT_FOUND = 404;

const identity = (control) => control.getAttribute("href") ?? control.form?.getAttribute("action") ?? control.textContent;

function swap(part, fresh) {
  for (const details of part.querySelectorAll("details[id]")) fresh.querySelector(`#${details.id}`)?.toggleAttribute("open", details.open);
  if (part.isEqualNode(fresh) || part.querySelector("[aria-busy]")) return;
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  // Pictures are never cached, so those that are loaded already move over.
  const loaded = Map.groupBy(part.querySelectorAll("img"), (image) => image.getAttribute("src"));
  for (const image of fresh.querySelectorAll("img")) image.replaceWith(loaded.get(image.getAttribute("src"))?.shift() ?? image);
  part.replaceWith(fresh);
  [...fresh.querySelectorAll("a:not([tabindex]), button")].find((control) => identity(control) === focused)?.focus();
}

async function refresh() {
  const wasBusy = document.querySelector("[data-busy]");
  const page = new DOMParser().parseFromString(await (await request(location.href)).text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    // It has become another page, because the result came. That must not happen under a person who is deciding.
    if (!fresh) return document.querySelector("[data-unsent]") || location.reload();
    swap(part, fresh);
  }
  if (wasBusy && !document.querySelector("[data-busy]")) document.querySelectorAll("[data-part]").forEach(loadPart);
}

for (;;) {
  await new Promise((wake) => setTimeout(wake, document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS));
  if (document.hidden || document.querySelector("dialog[open]")) continue;
  await refresh().catch((error) => error.status === NOT_FOUND && location.reload());
}
