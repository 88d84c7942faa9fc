// The explorer. Its filters live in the browser's history, so Back restores them with their list.
const PAGE = 5;
const WHOLE_UP_TO = 1500; // Characters. A longer text shows its start, reasons and hits.
const AROUND = 150;
const MOST_HITS = 500;
const FILTERS = ["search", "labels", "predictions", "outcome", "order"];
const records = JSON.parse(byId("documents").textContent);
let limit = PAGE;

function searchPattern() {
  const query = byId("search").value.trim();
  const source = query
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/['‘’‚`´]/g, "['‘’‚`´]")
    .replace(/["“”„«»]/g, '["“”„«»]')
    .replace(/\s+/g, "\\s+");
  return query ? new RegExp(source, "giu") : null;
}

// The parts of the text from `low` to `high`, with its reasons, marks and hits.
function stretch(record, low, high, hits) {
  const nodes = [];
  for (const { text, start, end, reason, value, strength } of record.spans) {
    if (end <= low || start >= high) continue;
    const [from, to] = [Math.max(start, low), Math.min(end, high)];
    const inside = hits.filter(([a, b]) => a < to && b > from);
    const cuts = [from, ...inside.flat().map((at) => Math.min(Math.max(at, from), to)), to];
    let parts = cuts.slice(1).map((cut, i) => {
      const part = text.slice(cuts[i] - start, cut - start);
      return i % 2 ? element("span", "hit", part) : part;
    });
    if (value) {
      const mark = element("mark", value.startsWith("+") ? "for" : "against", ...parts);
      Object.assign(mark, { title: value, tabIndex: 0 });
      mark.style.setProperty("--strength", strength);
      parts = [mark];
    }
    nodes.push(...(reason ? [element("b", "", ...parts)] : parts));
  }
  return nodes;
}

function body(record, pattern, whole) {
  const found = pattern ? [...record.text.matchAll(pattern)].slice(0, MOST_HITS) : [];
  const hits = found.map((hit) => [hit.index, hit.index + hit[0].length]);
  const text = Object.assign(element("p", "text"), { dir: "auto" });
  const size = record.text.length;
  const reasons = record.spans.filter((span) => span.reason).map((span) => [span.start, span.end]);
  const wanted = whole || size <= WHOLE_UP_TO ? [[0, size]] : [[0, AROUND], ...reasons, ...hits.slice(0, PAGE)];
  const gap = () => {
    const button = element("button", "gap", "… show all …");
    button.addEventListener("click", () => text.replaceWith(body(record, pattern, true)));
    return button;
  };
  const wholeCharacter = (at) => at + /[\udc00-\udfff]/.test(record.text[at] ?? "");
  let done = 0;
  for (const [start, end] of wanted.sort((a, b) => a[0] - b[0])) {
    const low = Math.max(wholeCharacter(start - AROUND), done);
    const high = Math.min(wholeCharacter(end + AROUND), size);
    if (low > done) text.append(gap());
    if (high > low) for (const node of stretch(record, low, high, hits)) text.append(node);
    done = Math.max(done, high);
  }
  if (done < size) text.append(gap());
  return text;
}

function card(record, pattern) {
  const fact = (name, value) => element("span", "", `${name} `, element("b", "", value));
  const term = (content, value) => element("span", "", content, " ", element("b", "", value));
  const quotation = (number) =>
    element("q", "", ...record.spans.filter((s) => s.reason === number).map((s) => s.text));
  const head = element(
    "div", "facts",
    element("span", `badge ${record.right ? "good" : "high"}`, record.right ? "Right" : "Wrong"),
    fact("Label", record.labels.join(", ") || "none"),
    fact("Prediction", record.predictions.join(", ") || "none"),
    fact("Confidence", record.percent),
    fact("Row", String(record.document)),
  );
  const reasons = element(
    "div", "facts reasons",
    term(`Score for ${record.subject}`, `${record.score} =`),
    ...record.reasons.map(([value, field], i) => term(element("span", "", field, quotation(i + 1)), value)),
    ...record.remainder.map(([name, value]) => term(name, value)),
  );
  const notes = record.notes.map((note) => element("p", "note", note));
  return element("article", "", head, body(record, pattern, false), reasons, ...notes);
}

// "row 12" finds that row alone. "12" finds it first, and then the texts that hold 12.
function matching(pattern) {
  const [, only, row] = byId("search").value.match(/^\s*(row\s*)?(\d+)\s*$/i) ?? [];
  const isRow = (record) => record.document === Number(row);
  const outcome = byId("outcome").value;
  const direction = Number(byId("order").value);
  const has = (record, key) => !byId(key).selectedIndex || record[key].includes(byId(key).value);
  return records
    .filter((record) => has(record, "labels") && has(record, "predictions"))
    .filter((record) => !outcome || record.right === (outcome === "right"))
    .filter((record) => !pattern || isRow(record) || (!only && record.text.search(pattern) >= 0))
    .sort((a, b) => isRow(b) - isRow(a) || direction * (a.confidence - b.confidence));
}

function show(most) {
  limit = most;
  const pattern = searchPattern();
  const found = matching(pattern);
  const shown = found.slice(0, limit);
  byId("cards").replaceChildren(...shown.map((record) => card(record, pattern)));
  byId("count").textContent = `Showing ${shown.length} of ${found.length} that match.`;
  byId("more").hidden = shown.length === found.length;
}

const filters = () => Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));

function apply(state) {
  for (const id of FILTERS) {
    if (byId(id).value !== (state[id] ?? "")) byId(id).value = state[id] ?? "";
  }
  show(PAGE);
  history.replaceState(filters(), "");
}

for (const record of records) {
  let at = 0;
  record.spans = record.pieces.map(([text, reason, value, strength]) => (
    { text, reason, value, strength, start: at, end: (at += text.length) }
  ));
  record.text = record.pieces.map(([text]) => text).join("");
}
const links = all("a[data-row], a[data-label]");
for (const [id, key] of [["labels", "label"], ["predictions", "prediction"]]) {
  const names = [...records.flatMap((record) => record[id]), ...links.flatMap((a) => a.dataset[key] ?? [])];
  byId(id).append(...[...new Set(names)].sort().map((name) => new Option(name, name)));
}
for (const link of links) {
  link.addEventListener("click", () => {
    const { row, label, prediction, outcome } = link.dataset;
    history.pushState(null, "");
    apply({ search: row && `row ${row}`, labels: label, predictions: prediction, outcome });
    byId("explorer").scrollIntoView();
    byId("clear").focus({ preventScroll: true });
  });
}
const form = document.querySelector(".controls");
form.addEventListener("input", () => apply(filters()));
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => apply({}));
byId("more").addEventListener("click", () => show(limit + 4 * PAGE));
for (const name of ["popstate", "pageshow"]) addEventListener(name, () => apply(history.state ?? filters()));
apply(history.state ?? {});
