// Tells the user what happened. Text only ever goes into `textContent`.

const [KEPT, LAST_DECIDED] = ["message", "last decided"];

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Shows a dialog, and resolves when it is closed.
export function notify(title, words, secret = "") {
  const notice = document.querySelector("#notice");
  notice.querySelector("h2").textContent = title;
  notice.querySelector("p").textContent = words;
  notice.querySelector("code").textContent = secret;
  notice.showModal();
  return new Promise((resolve) => notice.addEventListener("close", resolve, { once: true }));
}

// Leaves a line for the top of the next page, perhaps with a link `back` to what it is about.
export function sayOnNextPage(words, { back = "", warning = false } = {}) {
  sessionStorage.setItem(KEPT, JSON.stringify({ words, back, warning }));
  if (back) sessionStorage.setItem(LAST_DECIDED, back);
}

// The address of the newest such link, which outlasts its line.
export const lastDecided = () => sessionStorage.getItem(LAST_DECIDED);

const kept = JSON.parse(sessionStorage.getItem(KEPT));
sessionStorage.removeItem(KEPT);
if (kept) {
  const line = document.querySelector("#message");
  line.querySelector("span").textContent = kept.words;
  Object.assign(line.querySelector("a"), { href: kept.back, hidden: !kept.back });
  line.classList.toggle("warning", kept.warning);
  line.hidden = false;
}
