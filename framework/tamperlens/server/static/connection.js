// Talks to the server, and says in a banner when it has stopped or when the sign-in has ended.

const CHECK_MS = 10_000;
const SIGNED_OUT = 401;
// What a proxy answers for a server that is not there. The server's own 503 comes with a sentence.
const UNREACHABLE = [0, 502, 504];

export const csrfToken = document.querySelector("meta[name=csrf-token]").content;

export function noteStatus(status) {
  document.querySelector("#unreachable").hidden = !UNREACHABLE.includes(status);
  document.querySelector("#signed-out").hidden = status !== SIGNED_OUT;
  document.querySelector("#signed-out a").search = new URLSearchParams({ next: location.pathname + location.search });
  document.body.classList.toggle("stale", status === SIGNED_OUT || UNREACHABLE.includes(status));
}

// A sentence for a person, from a failed request's status and JSON.
export function explain(status, answer) {
  if (status === SIGNED_OUT) return "Your sign-in has ended. Sign in again, with the link at the top of the page.";
  if (UNREACHABLE.includes(status)) return "The server did not answer. Try again.";
  return answer?.detail ?? `The server failed (${status}).`;
}

// Gives the response if it is a success, and otherwise throws an error that has a sentence and a `status`.
export async function request(path, { method = "GET", json } = {}) {
  const headers = { "X-CSRF-Token": csrfToken, ...(json && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(json) }).catch(() => Response.error());
  noteStatus(response.status);
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw Object.assign(new Error(explain(response.status, answer)), { status: response.status });
}

// Calls `check` at intervals while the page is in view, and when it comes back into view.
export function repeat(check) {
  const run = () => document.hidden || check().catch(() => {}); // The banner has said why.
  setInterval(run, CHECK_MS);
  document.addEventListener("visibilitychange", run);
}

repeat(() => request("/session"));
