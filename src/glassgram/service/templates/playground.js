"use strict";
const PAUSE = 250; // Milliseconds without typing before the text is scored.
const byId = (id) => document.getElementById(id);
const boxes = [...document.querySelectorAll("textarea")];
const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);
let last = null; // The scores before this edit.
let timer, asked = 0;

function show(change, review = null, html = "") {
  byId("change").textContent = change;
  byId("review").textContent = review ? `A person should review this: ${review}.` : "";
  byId("explanation").innerHTML = html; // The server has escaped the text.
}

async function update(edited) {
  const number = ++asked;
  const cells = Object.fromEntries(boxes.map((box) => [box.dataset.field, box.value]));
  const text = "field" in boxes[0].dataset ? cells : boxes[0].value;
  const target = byId("target").value === "" ? null : Number(byId("target").value);
  if (boxes.every((box) => !box.value.trim())) {
    last = null;
    return show("");
  }
  try {
    const response = await fetch("explain", { method: "POST", body: JSON.stringify({ text, target }) });
    const result = await response.json();
    if (number !== asked) return;
    if (!response.ok) return show(result.detail);
    const score = result.scores[result.target];
    const moved = edited && last ? ` (${signed(score - last[result.target])} with your last edit)` : "";
    const name = byId("target").options[result.target + 1].text;
    show(`Score for ${name}: ${signed(score)}${moved}`, result.review, result.html);
    last = result.scores;
  } catch {
    show("The service does not answer.");
  }
}

for (const box of boxes) {
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => update(true), PAUSE);
  });
}
byId("target").addEventListener("change", () => update(false));
