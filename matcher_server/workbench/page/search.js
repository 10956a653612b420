// Search: a form made from the rules' fields, and the hits as you type.

import { h } from "./dom.js";
import * as parts from "./parts.js";
import { get, show } from "./server.js";

const PAUSE_MS = 80;
let typed = {}; // outlasts a look at another view

export function search({ fields, tenants, unmatched }) {
  const results = h("section.results", { "aria-label": "Results" });
  const input = ({ name }) => parts.field(parts.spoken(name), parts.textInput(name, { value: typed[name] }));
  const others = fields.filter((each) => !each.makes_keys);
  let timer;
  const form = h(
    "form.card",
    {
      role: "search",
      onsubmit: (event) => event.preventDefault(),
      oninput() {
        clearTimeout(timer);
        timer = setTimeout(run, PAUSE_MS);
      },
    },
    h(
      "div.grid",
      parts.tenantField(tenants, typed.tenant),
      fields.filter((each) => each.makes_keys).map(input),
    ),
    others.length > 0 &&
      h(
        "details",
        { open: others.some(({ name }) => typed[name]) },
        h("summary", "More fields"),
        h("div.grid", others.map(input)),
      ),
    unmatched.length > 0 && h("p.note", `Columns that are not matched: ${unmatched.join(", ")}`),
  );

  function run() {
    typed = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
    const isBlank = Object.keys(typed).every((name) => name === "tenant");
    show(
      results,
      () => (isBlank ? null : get("search", typed)),
      (reply) => (reply ? found(reply) : invitation()),
    );
  }

  run();
  return { element: h("div.search", form, results), focus: form.querySelector("input") };
}

const invitation = () =>
  parts.empty("Type what you know", "A name will do, even misspelt. Results appear as you type.");

function found({ hits, more, candidates, truncated }) {
  const among = `among ${parts.counted(candidates, "candidate")}`;
  const summary = `${more ? "The best " : ""}${parts.counted(hits.length, "hit")} ${among}`;
  const compare = comparing();
  return [
    h("p.quiet", { role: "status" }, summary),
    truncated &&
      parts.notice(
        "Results were capped",
        "Further candidates were not scored. Add a field to narrow the search.",
      ),
    hits.length > 0
      ? h(
          "ol.card.hits",
          hits.map((each) => hit(each, compare)),
        )
      : parts.empty("No hits", "No candidate fits what you typed well enough."),
  ];
}

/** The first button pressed picks a record, and the second opens the two in Why. */
function comparing() {
  let left = null;
  return (id, button) => {
    if (left !== null && left !== id) {
      location.hash = parts.whyAddress({ tenant: typed.tenant ?? "", left, right: id });
      return;
    }
    left = left === id ? null : id;
    button.ariaPressed = left !== null;
    for (const each of button.closest("ol").querySelectorAll("button")) {
      each.textContent = left === null ? "Compare" : each === button ? "Pick another" : "With this";
    }
  };
}

const hit = (found, compare) =>
  h(
    "li",
    h("div.figure", h("strong", parts.chance(found.probability)), parts.outcome(found.outcome)),
    h(
      "div.body",
      parts.recordLine(found.record),
      h(
        "div.graded",
        found.fields.map(({ name, grade, value }) =>
          h("span", parts.grade(grade), h("span.quiet", parts.spoken(name)), parts.marked(value)),
        ),
      ),
      h("div.quiet", h("span.id", found.id), " · ", parts.reason(found)),
    ),
    h("button", { onclick: (event) => compare(found.id, event.target) }, "Compare"),
  );
