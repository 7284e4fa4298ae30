const search = document.getElementById("search");
const buttons = [...document.querySelectorAll("[data-filter]")];
const cases = [...document.querySelectorAll("#cases > details")];
const texts = new Map();
let wanted = "";

function textOf(element) {
  if (!texts.has(element)) {
    const parts = [...element.querySelectorAll("[data-search]")].map((part) => part.textContent);
    texts.set(element, parts.join("\n").toLowerCase());
  }
  return texts.get(element);
}

function applyFilter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const element of cases) {
    const hasStatus = !wanted || element.dataset.status === wanted;
    element.hidden = !(hasStatus && words.every((word) => textOf(element).includes(word)));
  }
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.filter === wanted);
  document.getElementById("nothing").hidden = cases.some((element) => !element.hidden);
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    wanted = wanted === button.dataset.filter ? "" : button.dataset.filter;
    applyFilter();
  });
}
search.addEventListener("input", applyFilter);

document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
});
