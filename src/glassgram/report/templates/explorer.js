// Users' text reaches the page only as text nodes, so markup in it is never interpreted.
"use strict";
const PAGE = 5;
const byId = (id) => document.getElementById(id);
const records = JSON.parse(byId("documents").textContent);
let limit = PAGE;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function piece([text, value, strength]) {
  if (value === undefined) return text;
  const mark = element("mark", value.startsWith("+") ? "for" : "against", text);
  mark.title = value;
  mark.tabIndex = 0;
  mark.style.setProperty("--strength", strength);
  return mark;
}

function card(record) {
  const fact = (name, value) => element("span", "", `${name} `, element("b", "", value));
  const term = (content, value) => element("span", "", content, " ", element("b", "", value));
  const head = element(
    "div", "facts",
    element("span", `badge ${record.right ? "good" : "high"}`, record.right ? "Right" : "Wrong"),
    fact("Label", record.labels.join(", ") || "none"),
    fact("Prediction", record.predictions.join(", ") || "none"),
    fact("Confidence", record.percent),
    fact("Row", String(record.document)),
  );
  const text = element("p", "text", ...record.pieces.map(piece));
  text.dir = "auto";
  const reasons = element(
    "div", "facts reasons",
    term(`Score for ${record.subject}`, `${record.score} =`),
    ...record.reasons.map(([pieces, value, field]) =>
      term(element("span", "", field, element("q", "", ...pieces.map(piece))), value)),
    ...record.remainder.map(([name, value]) => term(name, value)),
  );
  const notes = record.notes.map((note) => element("p", "note", note));
  return element("article", "", head, text, reasons, ...notes);
}

function matching() {
  const query = byId("search").value.trim().toLowerCase();
  const outcome = byId("outcome").value;
  const direction = Number(byId("order").value);
  const has = (record, key) => !byId(key).selectedIndex || record[key].includes(byId(key).value);
  return records
    .filter((record) => has(record, "labels") && has(record, "predictions"))
    .filter((record) => !outcome || record.right === (outcome === "right"))
    .filter((record) => record.searchable.includes(query))
    .sort((a, b) => direction * (a.confidence - b.confidence));
}

function show(most) {
  limit = most;
  const found = matching();
  const shown = found.slice(0, limit);
  byId("cards").replaceChildren(...shown.map(card));
  byId("count").textContent = `Showing ${shown.length} of ${found.length} that match.`;
  byId("more").hidden = shown.length === found.length;
}

for (const record of records) {
  record.searchable = record.pieces.map(([text]) => text).join("").toLowerCase();
}
for (const key of ["labels", "predictions"]) {
  const names = [...new Set(records.flatMap((record) => record[key]))].sort();
  byId(key).append(...names.map((name) => new Option(name, name)));
}
document.querySelector(".controls").addEventListener("input", () => show(PAGE));
byId("more").addEventListener("click", () => show(limit + 4 * PAGE));
show(PAGE);
