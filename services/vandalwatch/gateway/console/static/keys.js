// The keyboard.
import { first, move, seen } from "./queue.js";
import { undo } from "./verdicts.js";

const help = document.getElementById("keys");

function press(key) {
  const member = document.activeElement.closest(".members > li");
  (member ?? seen())?.querySelector(`[data-key=${key}]`)?.click();
}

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
  "?": () => help.togglePopover(),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  // A layout with no Latin letters has the keys where an English one does.
  const key = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (!Object.hasOwn(ACTIONS, key) || (key !== "?" && help.matches(":popover-open"))) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) ACTIONS[key](key);
});

// A click on a filter applies it. Arrow keys pass through every option, so they bring up the button instead.
const filters = document.querySelector(".filters");
filters?.addEventListener("keydown", (event) => event.key !== "Tab" && filters.classList.add("typed"));
filters?.addEventListener("change", () => filters.matches(".typed") || filters.requestSubmit());
addEventListener("pageshow", () => filters?.reset());
