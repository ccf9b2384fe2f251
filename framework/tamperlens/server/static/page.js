// What every page of a signed-in user needs.

import { request } from "./connection.js";
import "./forms.js";
import { onKey } from "./keys.js";
import { lastDecided, notify } from "./messages.js";

// A report can take a while, or be refused, and a plain link would say nothing of either.
async function download(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const response = await request(link.href);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''")[1]);
    // As plain bytes, an HTML report cannot be opened with this page's origin.
    const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    notify(link.dataset.failure, error.message);
  }
  link.ariaBusy = null;
}

// Fills an element with a part of the page that the server renders separately, because it is slow.
export async function loadPart(element) {
  try {
    element.innerHTML = await (await request(element.dataset.part)).text();
    element.dispatchEvent(new Event("loaded"));
  } catch (error) {
    element.textContent = error.message;
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  document.getElementById(target.closest("[data-open]")?.dataset.open)?.showModal();
  target.closest("[data-close]")?.closest("dialog").close();
  if (target.closest("a[data-failure]")) {
    event.preventDefault();
    download(target.closest("a"));
  }
});

// After Back, a page must not show a form as it was left, or a decision as not yet made.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Unsent notes must not be left for the next person at this browser.
document.querySelector("#sign-out").addEventListener("submit", () => sessionStorage.clear());

document.querySelectorAll("[data-part]").forEach(loadPart);

onKey((key) => key === "b" && lastDecided() && (() => location.assign(lastDecided())));
