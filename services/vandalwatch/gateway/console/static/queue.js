// Keeps the queue up to date. Only the reviewer ever moves the selection, and the selected card stays where it is
// on the screen: else a key could judge an alert that they have not read.
import { load } from "./server.js";

const POLL_MS = 3000;
const queue = document.getElementById("queue");
const [fresh, offline] = ["fresh", "offline"].map((id) => document.getElementById(id));
const served = new WeakMap(); // Each element as the server last sent it.
let round = 0; // A reply to an earlier round is out of date.
let holds = 0;

const cards = () => [...document.querySelectorAll(".reviewable:not([hidden])")];
export const current = () => (queue ? queue.querySelector(".current") : cards()[0]);
export const leavesWhenJudged = (card) => queue?.contains(card) && queue.dataset.view !== "reviewed";

export function select(card, show = true) {
  if (!queue || !card) return;
  current()?.classList.remove("current");
  card.classList.add("current");
  card.classList.remove("new");
  history.replaceState(card.id, "");
  if (show) {
    card.focus({ preventScroll: true });
    if (card === cards()[0] && card.getBoundingClientRect().bottom + scrollY < innerHeight) scrollTo(0, 0);
    else card.scrollIntoView({ block: card.offsetHeight > innerHeight * 0.7 ? "start" : "nearest" });
  }
  countFresh();
}

// Half of it is on the screen, or it fills a quarter of that.
function inView(card) {
  const { top, bottom, height } = card.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height, innerHeight / 2) / 2;
}

// If the reviewer has scrolled away from the selected card, it selects the one that they see, and gives none.
export function seen() {
  if (!queue || !current() || inView(current())) return current();
  select(cards().find(inView) ?? current());
}

export const move = (steps) => select(cards()[cards().indexOf(current()) + steps]);
export const first = () => select(cards()[0]);

// Moves on to the riskiest alert that has come in above, or else to the next.
export function remove(card) {
  const all = cards(), place = all.indexOf(card);
  const next = freshAbove()[0] ?? all[place + 1] ?? all[place - 1];
  card.hidden = true;
  card.classList.remove("current");
  select(next);
}

export function restore(card) {
  if (!queue) return;
  const shown = document.getElementById(card.id) ?? queue.insertBefore(card, current());
  shown.hidden = false;
  select(shown);
}

// No update comes between a verdict and its reply, as it might bring the card back.
export async function holding(work) {
  holds++, round++;
  try {
    return await work;
  } finally {
    if (--holds === 0) refresh();
  }
}

function freshAbove() {
  const all = cards();
  return all.slice(0, Math.max(all.indexOf(current()), 0)).filter((card) => card.matches(".new"));
}

function countFresh() {
  const count = freshAbove().length;
  fresh.hidden = !count;
  fresh.textContent = `↑ ${count} new`;
}

async function refresh() {
  if (!queue || holds || document.hidden) return;
  const own = ++round, url = new URL(location), kept = current()?.dataset.alert;
  if (kept) url.searchParams.set("keep", kept);
  try {
    const page = await load(url);
    if (own === round && kept === current()?.dataset.alert) merge(page);
    offline.hidden = true;
  } catch (error) {
    offline.textContent = `The queue is not being updated. ${error.message}`;
    offline.hidden = false;
  }
}

function merge(page) {
  const source = page.getElementById("queue"), incoming = [...source.children];
  const staying = (card) => card && inView(card) && page.getElementById(card.id);
  const anchor = [current(), ...cards()].find(staying), top = anchor?.getBoundingClientRect().top;
  const focused = queue.contains(document.activeElement);
  // A kept card that is no longer listed comes last in the reply. Here it stays in its place.
  const [kept] = incoming.splice(Number(source.dataset.listed));
  if (kept) {
    const below = cards().slice(cards().indexOf(current())).map((card) => card.id);
    const next = incoming.findIndex((card) => below.includes(card.id));
    incoming.splice(next < 0 ? incoming.length : next, 0, kept);
  }
  // Those after the last one that we know may only have moved up from the next page.
  const known = incoming.findLastIndex((card) => document.getElementById(card.id));
  for (const card of incoming.slice(0, Math.max(known, 0))) card.classList.add("new");
  const wanted = incoming.map((card) => updated(document.getElementById(card.id), card));
  for (const card of [...queue.children]) if (!wanted.includes(card)) card.remove();
  wanted.forEach((card, place) => {
    card.hidden = false;
    if (queue.children[place] !== card) queue.insertBefore(card, queue.children[place] ?? null);
  });
  for (const part of page.querySelectorAll("[data-live]")) updated(document.getElementById(part.id), part);
  if (!current()) select(cards()[0], false);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  if (focused && !queue.contains(document.activeElement)) current()?.focus({ preventScroll: true });
  countFresh();
}

function updated(shown, incoming) {
  const html = incoming.innerHTML;
  if (shown && served.get(shown) !== html) shown.replaceChildren(...incoming.childNodes);
  served.set(shown ?? incoming, html);
  return shown ?? incoming;
}

if (queue) {
  for (const part of [...cards(), ...document.querySelectorAll("[data-live]")]) served.set(part, part.innerHTML);
  select(document.getElementById(history.state) ?? cards()[0], false);
  for (const kind of ["pointerdown", "focusin"]) {
    queue.addEventListener(kind, (event) => select(event.target.closest(".reviewable"), false));
  }
  fresh.addEventListener("click", () => select(freshAbove()[0]));
  document.addEventListener("visibilitychange", refresh);
  const poll = () => setTimeout(() => refresh().finally(poll), POLL_MS);
  poll();
}
