// Runs before the page is drawn, so that it never flashes in the other theme.
const root = document.documentElement;
root.classList.add("scripted");
root.dataset.theme = localStorage.theme ?? "";

addEventListener("click", (event) => {
  if (!event.target.closest(".theme")) return;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme = chosen === preferred ? "" : chosen;
});
