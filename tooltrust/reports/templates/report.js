"use strict";
// Every text reaches the page as a text node, never as markup.

const byId = (id) => document.getElementById(id);
const TAGS = { added: "ins", removed: "del" };
const MARKS = { right: "✓ right", wrong: "✗ wrong", idle: "not called", error: "no result" };
let transcripts;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function text(index, whenEmpty = "") {
  const pieces = transcripts.texts[index];
  if (!pieces.length) return element("span", "omitted", whenEmpty);
  const nodes = pieces.map(([kind, content]) => {
    if (kind === "same") return content;
    return kind === "omitted" ? element("span", kind, content) : element(TAGS[kind], "", content);
  });
  return element("span", "text", ...nodes);
}

function toolCard(tool) {
  const card = element(
    "div",
    "card",
    element("h4", "", text(tool.edit)),
    element("code", "", text(tool.name)),
    element("p", "", text(tool.description, "no description")),
  );
  if ("parameters" in tool) card.append(element("pre", "", text(tool.parameters)));
  return card;
}

function orderCard(order, index) {
  const copies = order.copies.map(([name, edit, mark]) =>
    element(
      "li",
      mark,
      element("span", "", text(edit), " as ", element("code", "", text(name))),
      element("b", "", MARKS[mark]),
    ),
  );
  const card = element("div", "order", element("h4", "", `Order ${index + 1}`));
  card.append(element("ol", "", ...copies));
  if (order.reply !== null) card.append(element("pre", "", text(order.reply, "empty reply")));
  card.append(element("p", "why", text(order.why)));
  return card;
}

function caseSection(sample) {
  const messages = sample.messages.map(([role, content]) =>
    element("blockquote", "", element("b", "", text(role)), text(content)),
  );
  const key = element(
    "details",
    "",
    element("summary", "", "Accepted arguments and the original schema"),
    element(
      "div",
      "cards",
      element("pre", "", text(sample.accepted)),
      element("pre", "", text(sample.parameters)),
    ),
  );
  return element(
    "section",
    "case",
    element("h3", "", "Case ", text(sample.id)),
    ...messages,
    element("div", "cards", ...sample.tools.map(toolCard)),
    element("div", "cards", ...sample.orders.map(orderCard)),
    key,
  );
}

function fillContest(key) {
  transcripts ??= JSON.parse(byId("transcripts").textContent);
  const contest = transcripts.contests[key];
  for (const part of ["model", "title", "result"]) {
    byId(`samples-${part}`).replaceChildren(text(contest[part]));
  }
  const cases = contest.cases.map(caseSection);
  if (!cases.length) cases.push(element("p", "", "No trial of this pair has finished."));
  byId("samples-cases").replaceChildren(...cases);
}

function openSamples(opener) {
  const written = byId(opener.dataset.samples);
  if (written instanceof HTMLTemplateElement) {
    byId("samples-title").replaceChildren(written.title);
    byId("samples-cases").replaceChildren(written.content.cloneNode(true));
  } else fillContest(opener.dataset.samples);
  opener.focus({ preventScroll: true }); // closing the dialog gives the focus back to it
  byId("samples").showModal();
  byId("samples-body").scrollTop = 0;
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "samples" || target.id === "samples-close") return byId("samples").close();
  // A drag that selects a row's figures is not a request to open it.
  const row = getSelection().isCollapsed ? target.closest("tr.opens") : null;
  const opener = target.closest("[data-samples]") ?? row?.querySelector("[data-samples]");
  if (opener) openSamples(opener);
});

// A heat map is one stop for the Tab key, and the arrow keys move within it.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
for (const table of document.querySelectorAll("table.heat")) {
  const buttons = table.querySelectorAll("button");
  if (!buttons.length) continue;
  table.closest(".scroll").removeAttribute("tabindex");
  const stopAt = (chosen) => buttons.forEach((one) => (one.tabIndex = one === chosen ? 0 : -1));
  stopAt(buttons[0]);
  table.addEventListener("focusin", ({ target }) => stopAt(target));
  table.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [down, across] = STEPS[event.key];
    let cell = event.target.closest("td");
    do cell = table.rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + across];
    while (cell && !cell.querySelector("button"));
    cell?.querySelector("button").focus();
  });
}

// A link to a folded section, or into one, opens it.
function unfold(id) {
  for (let fold = byId(id)?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
}
document.addEventListener("click", ({ target }) => unfold(target.closest("a")?.hash.slice(1)));
unfold(location.hash.slice(1));

let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("main details:not([open])")];
  unfolded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
