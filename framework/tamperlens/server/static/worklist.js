import { onKey } from "./keys.js";

function move(step) {
  const links = [...document.querySelectorAll("a.open")];
  links[Math.max(0, links.indexOf(document.activeElement) + step)]?.focus();
}

const actions = {
  j: () => move(1),
  k: () => move(-1),
  l: () => document.querySelector("#list")?.click(),
  u: () => document.querySelector("#upload")?.showModal(),
  "/": () => document.querySelector("[type=search]")?.select(),
};
onKey((key) => actions[key]);

for (const select of document.querySelectorAll("[role=search] select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}
