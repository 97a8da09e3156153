// Fetches a page or a part of one. An error's message is fit to show.
const PATIENCE_MS = 25000;

export async function load(url, options = {}) {
  let response, text;
  try {
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Error("The gateway does not answer.");
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  if (response.ok) return page;
  if (response.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  throw new Error(page.getElementById("cause")?.textContent ?? `The gateway answers ${response.status}.`);
}
