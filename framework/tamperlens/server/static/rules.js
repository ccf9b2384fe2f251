// The rules' page. Only a text whose effect has been shown can be applied.

import { request } from "./connection.js";
import { counted, sayOnNextPage } from "./messages.js";

const form = document.querySelector("#rules");
const { text, apply } = form.elements;
const [effect, fault] = [document.querySelector("#effect"), form.querySelector(".fault")];

function forget() {
  apply.disabled = true;
  effect.replaceChildren();
}

async function whileBusy(work) {
  if (form.ariaBusy) return;
  [form.ariaBusy, text.readOnly, fault.textContent] = ["true", true, ""];
  await work().catch((error) => (fault.textContent = error.message));
  [form.ariaBusy, text.readOnly] = [null, false];
}

async function tryRules() {
  forget();
  effect.innerHTML = await (await request("/rules/effect", { method: "POST", json: { text: text.value } })).text();
  apply.disabled = false;
}

async function applyRules() {
  const overruled = document.querySelector("#overruled")?.textContent;
  if (overruled && !confirm(`${overruled} Apply the rules all the same?`)) return;
  const json = { text: text.value, replaces: Number(form.dataset.replaces) };
  const { version, files, cases } = await (await request("/api/v1/rules", { method: "PUT", json })).json();
  sayOnNextPage(`Version ${version} is in force. It changed the verdicts of ${counted(files, "file")} and ${counted(cases, "case")}.`);
  location.assign("/rules");
}

text.addEventListener("input", forget);
apply.addEventListener("click", () => whileBusy(applyRules));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(tryRules);
});
if ("changed" in form.dataset) whileBusy(tryRules);
