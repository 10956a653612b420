// Search: one box and a form of the data's fields, with the hits as you type.

import { h } from "./dom.js";
import { outline, remember } from "./frame.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

const PAUSE_MS = 60;

/** In the address the box is `_`, which no field is called. */
export function search(query) {
  const results = h("section.results", { "aria-label": "Results" });
  const box = parts.textInput("_", { value: query._, placeholder: "Any few words: a name, a town, a phone" });
  const input = (name) => parts.field(parts.spoken(name), parts.textInput(name, { value: query[name] }));
  let timer;

  function oninput() {
    remember(parts.address("search", parts.formValues(form)));
    clearTimeout(timer);
    timer = setTimeout(run, PAUSE_MS);
  }

  function run() {
    const { tenant = "", _: text, ...typed } = parts.formValues(form);
    const fields = Object.entries(typed).filter(([, value]) => value);
    const asked = { tenant, text, fields: JSON.stringify(Object.fromEntries(fields)) };
    show(results, (text || fields.length > 0) && "search", asked, (reply) =>
      reply ? found(reply, tenant) : invitation(),
    );
  }

  const form = h(
    "form.search",
    { role: "search", onsubmit: (event) => event.preventDefault(), oninput },
    h("div.row.box", parts.field("Search", box), parts.tenantField(outline.tenants, query.tenant)),
    h("div.card.stack.by-field", h("h2", "Or by field"), h("div.grid", outline.fields.map(input))),
    results,
  );
  run();
  return { element: form, focus: box };
}

const invitation = () =>
  parts.empty("Type what you know", "A name will do, even misspelt. Results appear as you type.");

function found({ hits, more, candidates, capped }, tenant) {
  const among = `among ${parts.counted(candidates, "candidate")}`;
  const summary = `${more ? "The best " : ""}${parts.counted(hits.length, "hit")} ${among}`;
  const compare = comparing(tenant);
  return [
    h("p.quiet", { role: "status" }, summary),
    capped &&
      parts.notice("Results were capped", "Further candidates were not scored. Add a word or a field."),
    hits.length > 0
      ? h(
          "ol.card.list.hits",
          hits.map((each) => hit(each, tenant, compare)),
        )
      : parts.empty("No hits", "No candidate fits what you typed well enough."),
  ];
}

/** The first button pressed picks a record, and the second opens the two in Why. */
function comparing(tenant) {
  let left = null;
  return (id, button) => {
    if (left !== null && left !== id) {
      location.hash = parts.whyAddress({ tenant, left, right: id });
      return;
    }
    left = left === id ? null : id;
    button.ariaPressed = left !== null;
    for (const each of button.closest("ol").querySelectorAll("button")) {
      each.textContent = left === null ? "Compare" : each === button ? "Pick another" : "With this";
    }
  };
}

const gradedField = (field) =>
  h("span", h("span.quiet", parts.spoken(field.name)), parts.marked(field.value), parts.grade(field));

const placedWord = ([word, field]) =>
  h(
    "span",
    h("bdi", word),
    field ? h("span.quiet", `in ${parts.spoken(field)}`) : parts.grade({ grade: "F", words: "not found" }),
  );

const hit = (found, tenant, compare) =>
  h(
    "li",
    parts.figure(found),
    h(
      "div.body",
      parts.recordLine(found.line),
      h("div.grades", found.words.map(placedWord), found.fields.map(gradedField)),
      h(
        "p.note",
        h("span.id", found.id),
        found.label && ` · ${found.label}`,
        " · ",
        parts.clusterLink(tenant, found.id, "Its cluster"),
      ),
    ),
    h("button", { type: "button", onclick: (event) => compare(found.id, event.target) }, "Compare"),
  );
