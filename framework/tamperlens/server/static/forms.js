// Sends each POST form to the API. A form's attributes say more:
//   data-method   overrides the method
//   data-confirm  is a question to ask first
//   data-done     is said afterwards, with `{file}` or the like standing for the answer's count of files
//   data-next     is where to go afterwards, with `{id}` standing for the answer's id
// A field with a dot in its name is sent only if it was changed, and as null if it was emptied: `.party` as `party`,
// and `declared.total` within an object `declared`.
// The form gets an `answered` event first, whose listener can take over by cancelling it.

import { csrfToken, explain, noteStatus } from "./connection.js";
import { counted, notify, sayOnNextPage } from "./messages.js";

// A form keeps its key until it is edited, so sending it again after a lost answer opens no second case.
const idempotencyKeys = new WeakMap();
document.addEventListener("change", (event) => idempotencyKeys.delete(event.target.form));

// Takes the fields with dotted names out of a form's data, and gives their changes.
function takeChanges(form, data) {
  const changes = {};
  for (const { name, value, defaultValue } of form.querySelectorAll("[name*='.']")) {
    const [outer, inner] = name.split(".");
    data.delete(name);
    if (value !== defaultValue) (outer ? (changes[outer] ??= {}) : changes)[inner] = value || null;
  }
  return changes;
}

// Resolves to the finished request, or to null if resetting the form stopped it.
function send(form) {
  const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
  request.open(form.dataset.method ?? "POST", form.getAttribute("action"));
  request.responseType = "json";
  request.setRequestHeader("X-CSRF-Token", csrfToken);
  let body = new FormData(form);
  const changes = takeChanges(form, body);
  if (form.enctype === "multipart/form-data") {
    for (const [name, object] of Object.entries(changes)) body.set(name, JSON.stringify(object));
    if (!idempotencyKeys.has(form)) idempotencyKeys.set(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    request.setRequestHeader("Idempotency-Key", idempotencyKeys.get(form));
    const bar = form.querySelector("progress");
    bar.hidden = false;
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.upload.onload = () => bar.removeAttribute("value");
    request.addEventListener("loadend", () => (bar.hidden = true));
  } else {
    request.setRequestHeader("Content-Type", "application/json");
    body = JSON.stringify({ ...Object.fromEntries([...body].filter(([, value]) => value !== "")), ...changes });
  }
  form.onreset = () => request.abort();
  return new Promise((resolve) => {
    request.addEventListener("abort", () => resolve(null));
    request.addEventListener("loadend", () => resolve(request));
    request.send(body);
  });
}

async function showAnswer(answer) {
  if (answer.secret) await notify("Copy this now", "It will not be shown again.", answer.secret);
  if (answer.refused) {
    const lines = [
      `Learnt from ${counted(answer.pages, "page")}.`,
      ...Object.entries(answer.refused).map(([file, cause]) => `Left out ${file}: ${cause}`),
      ...answer.unusual.map(([file, page]) => `Check page ${page} of ${file}: it is unlike the rest.`),
    ];
    if (answer.unusual.length) lines.push("You can remove a file on the family's page.");
    await notify(`Enrolled ${answer.family}`, lines.join("\n"));
  }
}

export function showFault(form, cause) {
  const place = form.querySelector(".fault");
  if (place) place.textContent = cause;
  else notify("That was not done", cause);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || event.defaultPrevented) return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.ariaBusy = "true";
  form.querySelector(".fault")?.replaceChildren();
  const request = await send(form);
  if (!request) return void (form.ariaBusy = null);
  const { status, response: answer } = request;
  noteStatus(status);
  if (!form.dispatchEvent(new CustomEvent("answered", { detail: { status, answer }, cancelable: true }))) return;
  if (status < 200 || status >= 300) {
    form.ariaBusy = null;
    return showFault(form, explain(status, answer));
  }
  await showAnswer(answer ?? {});
  const { done, next } = form.dataset;
  if (done) sayOnNextPage(answer?.count >= 0 ? done.replace(/\{(\w+)\}/, (_, noun) => counted(answer.count, noun)) : done);
  if (next) location.assign(next.replace("{id}", answer?.id));
  else location.reload();
});
