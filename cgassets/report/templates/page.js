// Each figure is in the page once, and its link takes the file from there.
for (const picture of document.images) picture.parentElement.querySelector("a").href = picture.src;

// Paper neither unfolds nor scrolls, so open every section and fit each table to the sheet.
const SHEET_WIDTH = 680; // pixels between the margins of A4 and of Letter
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((section) => (section.open = true));
  document.body.classList.add("on-paper");
  for (const table of document.querySelectorAll("table")) {
    table.style.width = "min-content";
    table.style.zoom = Math.min(1, SHEET_WIDTH / table.offsetWidth);
    table.style.width = "";
  }
});
addEventListener("afterprint", () => {
  document.body.classList.remove("on-paper");
  folded.forEach((section) => (section.open = false));
  document.querySelectorAll("table").forEach((table) => (table.style.zoom = ""));
});
