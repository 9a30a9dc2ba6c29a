"use strict";
// The page is whole without this script, which only narrows it.
const tools = document.querySelector("search");
const box = tools.querySelector("input");
const suite = tools.querySelector("select");
const buttons = [...tools.querySelectorAll("button")];
const items = [...document.querySelectorAll("[data-kind]")];
let kind = "";

function narrow() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const item of items) {
    item.hidden = !(
      (!kind || item.dataset.kind.split(" ").includes(kind)) &&
      (!suite?.value || item.dataset.suite === suite.value) &&
      words.every((word) => (item.searched ??= item.textContent.toLowerCase()).includes(word))
    );
    shown += !item.hidden;
  }
  const count = shown ? `Showing ${shown} of ${items.length}` : "Nothing matches";
  document.getElementById("shown").textContent = shown < items.length ? count : "";
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    kind = kind === button.dataset.filter ? "" : button.dataset.filter;
    buttons.forEach((other) => other.setAttribute("aria-pressed", other.dataset.filter === kind));
    narrow();
  });
}
tools.addEventListener("input", narrow);
tools.hidden = false;

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.focus();
  }
});
