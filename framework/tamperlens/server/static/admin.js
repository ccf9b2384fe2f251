// Erasure by age counts the cases first, and puts the number into its question.

import { request } from "./connection.js";
import { showFault } from "./forms.js";
import { counted } from "./messages.js";

const form = document.querySelector("#erasure form");
let hasCount = false;

form.addEventListener("submit", async (event) => {
  if (hasCount) return;
  event.preventDefault();
  const days = form.elements.older_than_days.valueAsNumber;
  try {
    const response = await request(form.action, { method: "POST", json: { older_than_days: days, dry_run: true } });
    const { count } = await response.json();
    if (!count) return showFault(form, `No case is older than ${counted(days, "day")}.`);
    form.dataset.confirm = `Erase ${counted(count, "case")} older than ${counted(days, "day")}? This cannot be undone.`;
    hasCount = true;
    form.requestSubmit();
  } catch (error) {
    showFault(form, error.message);
  }
  hasCount = false;
});
