// The keyboard.
import { current, first, move } from "./queue.js";
import { undo } from "./verdicts.js";

const press = (key) => current()?.querySelector(`[data-key=${key}]`)?.click();
const ACTIONS = {
  v: press,
  n: press,
  o: press,
  w: press,
  u: undo,
  j: () => move(1),
  k: () => move(-1),
  t: first,
  "/": () => document.querySelector(".find input")?.focus(),
  "?": () => document.getElementById("keys").togglePopover(),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  // A layout with no Latin letters has the keys where an English one does.
  const key = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (!Object.hasOwn(ACTIONS, key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) ACTIONS[key](key);
});

document.querySelector(".filters")?.addEventListener("change", (event) => event.currentTarget.requestSubmit());
