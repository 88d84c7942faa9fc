// Tables that sort, filter and fit the screen. Users' text reaches the page only as text nodes.
"use strict";
const FILTERED_FROM = 12; // Rows.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function sortBy(table, heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of all("th", table)) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const text = (body) => body.rows[0].cells[heading.cellIndex].textContent;
  const number = (body) => parseFloat(text(body).replace("−", "-").replace(/[,<>]/g, ""));
  const compare = heading.classList.contains("figure")
    ? (a, b) => number(a) - number(b)
    : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
  const bodies = [...table.tBodies];
  const shown = bodies.filter((body) => !body.matches(".more")).length;
  bodies.sort((a, b) => !text(a) - !text(b) || direction * compare(a, b));
  bodies.forEach((body, i) => body.classList.toggle("more", i >= shown));
  table.append(...bodies);
}

function addFilter(table) {
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  const input = element("input", "");
  const count = element("span", "note");
  Object.assign(input, { type: "search", autocomplete: "off", placeholder: "Filter the rows" });
  input.ariaLabel = input.placeholder;
  input.addEventListener("input", () => {
    const query = plain(input.value.trim());
    const bodies = [...table.tBodies];
    for (const body of bodies) {
      body.hidden = !all("td", body).some((cell) => plain(cell.textContent).includes(query));
    }
    table.closest(".panel").classList.toggle("filtered", query !== "");
    const left = bodies.filter((body) => !body.hidden).length;
    count.textContent = query ? `${left} of ${bodies.length} rows` : "";
  });
  table.parentNode.before(element("div", "filter", input, count));
}

// A table too wide for the screen is stacked, a card for each row, so that no figure is cut off.
function fit() {
  const frames = all(".table");
  for (const frame of frames) frame.classList.remove("stacked");
  for (const frame of frames.filter((frame) => frame.firstChild.offsetWidth > frame.clientWidth + 1)) {
    frame.classList.add("stacked");
  }
  for (const plot of all(".plot")) {
    plot.parentNode.classList.toggle("wide", plot.scrollWidth > plot.clientWidth + 1);
  }
}

for (const table of all("table")) {
  const headings = all("th", table);
  for (const row of all("tbody tr:first-child", table)) {
    headings.forEach((heading, i) => (row.cells[i].dataset.heading = heading.textContent));
  }
  table.classList.toggle("sortable", table.tBodies.length > 3);
  for (const heading of table.tBodies.length > 3 ? headings : []) {
    heading.replaceChildren(element("button", "", heading.textContent));
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  if (table.tBodies.length >= FILTERED_FROM) addFilter(table);
}
for (const name of ["resize", "input", "click", "toggle"]) addEventListener(name, () => requestAnimationFrame(fit), true);
fit();

// In a notebook's frame, a plain link would load the notebook itself.
for (const link of all('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    if (!Object.keys(link.dataset).length) location.hash = link.getAttribute("href");
  });
}
addEventListener("beforeprint", () => all("#findings details").forEach((part) => (part.open = true)));
