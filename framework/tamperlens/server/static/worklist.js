import { onKey } from "./keys.js";

function move(step) {
  const links = [...document.querySelectorAll("a.open")];
  links[Math.max(0, links.indexOf(document.activeElement) + step)]?.focus();
}

const actions = {
  j: () => move(1),
  k: () => move(-1),
  u: () => document.querySelector("#upload")?.showModal(),
  "/": () => document.querySelector("[type=search]")?.select(),
};
onKey((key) => actions[key]);

// Coming back from a file, the address names the row at which the reviewer left off.
const row = document.getElementById(location.hash.slice(1));
row?.querySelector("a.open")?.focus({ preventScroll: true });

for (const select of document.querySelectorAll("[role=search] select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}
