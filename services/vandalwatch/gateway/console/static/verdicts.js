// Sends verdicts in the order in which they are given, and takes them back. Without it, the forms reload the page.
import { holding, leavesWhenJudged, move, remove, restore } from "./queue.js";
import { load } from "./server.js";

const notice = document.getElementById("notice");
const [message, undoButton] = notice.children;
const given = []; // What undoes each verdict, latest last.
const own = new Map(); // Our verdict on each subject that is still on its way.
let sending = Promise.resolve();

function tell(text, failed = false) {
  notice.hidden = false;
  notice.classList.toggle("failed", failed);
  message.textContent = text;
  undoButton.hidden = !given.length;
}

function send(action, verdict) {
  own.set(action, verdict);
  const sent = sending.then(async () => {
    const page = await load(action, { method: "POST", body: new URLSearchParams(verdict), keepalive: true });
    for (const form of document.querySelectorAll(".verdict")) {
      if (form.action !== action) continue;
      const focused = form.contains(document.activeElement), next = page.querySelector(".verdict").cloneNode(true);
      form.replaceWith(next);
      if (focused) (next.querySelector(`[value=${verdict.finding}]`) ?? next.querySelector("button")).focus();
    }
  });
  sending = sent.catch(() => {}).then(() => own.get(action) === verdict && own.delete(action));
  return sent;
}

async function give(form, button) {
  const { action } = form, card = form.closest(".reviewable");
  const what = form.closest("li, article").querySelector("h1, h2, bdi").textContent.trim();
  const record = { action, card, what, earlier: own.get(action) ?? { ...form.dataset } };
  given.push(record);
  tell(`${button.firstChild.textContent}: ${what}`);
  if (leavesWhenJudged(card)) remove(card);
  else if (card && button.value !== "withdraw") move(1);
  await holding(
    send(action, { finding: button.value }).catch((error) => {
      if (given.includes(record)) given.splice(given.indexOf(record), 1);
      if (card) card.hidden = false;
      tell(`Not saved: ${what}. ${error.message}`, true);
    }),
  );
}

export async function undo() {
  const record = given.pop();
  if (!record) return;
  tell(`Undone: ${record.what}`);
  if (record.card) restore(record.card);
  await holding(
    send(record.action, record.earlier).catch((error) => {
      given.push(record);
      tell(`Not undone: ${record.what}. ${error.message}`, true);
    }),
  );
}

addEventListener("submit", (event) => {
  if (!event.target.matches(".verdict")) return;
  event.preventDefault();
  give(event.target, event.submitter);
});
// The second half of a double click would land on the next card.
addEventListener("click", (event) => event.detail > 1 && event.target.closest(".verdict") && event.preventDefault());
undoButton.addEventListener("click", undo);
