// The decision form: its keys, its unsent draft, and what happens when the file has changed under it.

import { repeat, request } from "./connection.js";
import { showFault } from "./forms.js";
import { onKey } from "./keys.js";
import { sayOnNextPage } from "./messages.js";

const [CREATED, CONFLICT] = [201, 409];

const form = document.querySelector("#decision");
const { note, decision, screening, replaces } = form.elements;
const draftKey = `draft ${form.dataset.reviewer} ${form.action}`;
const seen = `${screening.value} ${replaces.value}`;

const chosen = () => [...decision].find((choice) => choice.checked);
const choiceFor = (key) => [...decision].find((choice) => choice.dataset.digit === key);

function update() {
  form.querySelector("button span").textContent = chosen() ? `Record “${chosen().dataset.words}”` : "Record and go on";
  const unsent = form.toggleAttribute("data-unsent", Boolean(chosen()) || note.value !== note.defaultValue);
  const draft = { note: note.value, decision: decision.value, seen };
  if (unsent) sessionStorage.setItem(draftKey, JSON.stringify(draft));
  else sessionStorage.removeItem(draftKey);
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (!draft) return;
  note.value = draft.note;
  // A choice that was made on another result, or before a colleague's, has to be made again.
  if (draft.seen === seen) decision.value = draft.decision;
  update();
}

function choose(choice) {
  choice.checked = true;
  update();
  document.activeElement.blur(); // So that Tab leads to the note, and Enter records, whatever was clicked before.
}

// Whether a letter was typed that was neither a shortcut nor in a field. Digits beside it were hardly meant as choices.
let typedOutside = false;
addEventListener("keydown", ({ key, target, defaultPrevented, ctrlKey, metaKey }) => {
  if (/^\p{L}$/u.test(key) && target === document.body && !(defaultPrevented || ctrlKey || metaKey)) typedOutside = true;
});

function submit(event) {
  event.preventDefault();
  if (event.repeat) return; // A held key must not carry a decision over to the next file.
  if (!typedOutside) return form.requestSubmit();
  typedOutside = false;
  showFault(form, "Nothing is recorded yet: you typed outside the note. Check the choice. Tab enters the note, and Enter records.");
}

note.addEventListener("beforeinput", (event) => form.ariaBusy && event.preventDefault());
form.addEventListener("input", update);

// After a click on a choice, typing goes into the note. Arrow keys also click, but with no `detail`.
form.addEventListener("click", (event) => event.target.type === "radio" && event.detail && note.focus());

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && !event.target.matches("a")) submit(event);
});

form.addEventListener("answered", (event) => {
  const { status, answer } = event.detail;
  if (status === CREATED) {
    sessionStorage.removeItem(draftKey);
    const words = [...decision].find((choice) => choice.value === answer.decision).dataset.words;
    const withNote = answer.note ? `, with the note “${answer.note}”` : "";
    sayOnNextPage(`Recorded “${words}” for ${form.dataset.name}${withNote}.`, { back: location.href });
  } else if (status === CONFLICT) {
    event.preventDefault();
    sayOnNextPage(`Your decision was not recorded. ${answer.detail}`, { warning: true });
    location.reload();
  }
});

function enterNote() {
  note.focus();
  note.setSelectionRange(note.value.length, note.value.length);
}

// No key reaches this while the note has the focus, so nothing that is typed there can change the choice.
onKey((key, event) => {
  if (key === "Tab" && !event.shiftKey && event.target === document.body) return enterNote;
  if (key === "Enter" && chosen()) return submit;
  return choiceFor(key) && (() => choose(choiceFor(key)));
});

repeat(async () => {
  if (form.ariaBusy || !form.dataset.presence) return;
  const now = await (await request(form.dataset.presence, { method: "POST" })).json();
  form.querySelector("#colleague").hidden = !now.colleague;
  form.querySelector("#colleague bdi").textContent = now.colleague;
  form.querySelector("#outdated").hidden = form.ariaBusy || `${now.screening} ${now.standing}` === seen;
});

restoreDraft();
