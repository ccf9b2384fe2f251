// Files and folders dropped anywhere on the page go into the upload form. Closing it stops the upload and empties it.

const dialog = document.querySelector("#upload");
const form = dialog.querySelector("form");
const input = form.querySelector("[type=file]");
const NAMES_SHOWN = 5;
// What operating systems leave in folders.
const CLUTTER = /^(\.|Thumbs\.db$|desktop\.ini$|__MACOSX$)/i;

const promised = (call) => new Promise((resolve, reject) => call(resolve, reject));

// The files under a dropped entry, each named by its path from there.
async function filesOf(entry) {
  if (entry.isFile) {
    const file = await promised(entry.file.bind(entry));
    return [new File([file], entry.fullPath.slice(1), file)];
  }
  const [reader, files] = [entry.createReader(), []];
  // A reader gives a folder's entries a hundred at a time.
  for (let batch; (batch = await promised(reader.readEntries.bind(reader))).length; ) {
    for (const child of batch) if (!CLUTTER.test(child.name)) files.push(...(await filesOf(child)));
  }
  return files;
}

async function take(items) {
  // The browser withdraws the items at the first `await`.
  const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const all = new DataTransfer();
  for (const file of input.files) all.items.add(file);
  for (const { entry, file } of dropped) {
    const files = entry?.isDirectory ? await filesOf(entry) : [file];
    if (!files.length) throw new Error(`The folder ${entry.name} holds no files.`);
    for (const found of files) all.items.add(found);
  }
  input.files = all.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
  const { reference } = form.elements;
  if (reference && dropped.length === 1 && dropped[0].entry?.isDirectory) reference.value ||= dropped[0].entry.name;
}

input.addEventListener("change", () => {
  const names = [...input.files].map((file) => file.name);
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  const output = form.querySelector("output");
  output.value = names.slice(0, NAMES_SHOWN).join(", ") + more || output.defaultValue;
});

dialog.addEventListener("close", () => {
  form.reset();
  form.querySelector(".fault").replaceChildren();
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));

document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  if (!dialog.open) dialog.showModal();
  form.querySelector(".fault").replaceChildren();
  take(items).catch((error) => (form.querySelector(".fault").textContent = error.message));
});
