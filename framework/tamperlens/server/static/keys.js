// Single-key shortcuts. They are off while a person types, a dialog is open or a form is being sent.

export function onKey(find) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, input:not([type=checkbox], [type=radio], [type=range])");
    const steering = event.key.startsWith("Arrow") && event.target.matches("input, select");
    const pressing = event.key === "Enter" && event.target.matches("a, button, summary, select");
    const modified = (event.ctrlKey && !event.altKey) || event.metaKey || (event.altKey && event.key.length > 1);
    if (typing && event.key === "Escape") event.target.blur();
    if (typing || steering || pressing || modified || document.querySelector("dialog[open], form[aria-busy]")) return;
    const act = find(event.key.length === 1 ? event.key.toLowerCase() : event.key, event);
    if (!act) return;
    event.preventDefault();
    act(event);
  });
}
