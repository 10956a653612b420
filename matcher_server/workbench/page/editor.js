// Tries another probability for one pattern, shows the pairs that would move, and saves it.

import { fill, h } from "./dom.js";
import * as parts from "./parts.js";
import { post, show } from "./server.js";

/** A number field would drop the comma of 0,01 in some languages, and so read 1. */
function parsed(text) {
  const value = /^\s*(\d+|\d*[.,]\d+)\s*$/.test(text) ? Number(text.replace(",", ".")) : NaN;
  return value <= 1 ? value : null;
}

export function editor(pattern, { pass_at, suspect_at }, onSaved) {
  const outcomeOf = (value) => (value >= pass_at ? "pass" : value >= suspect_at ? "suspect" : "fail");
  const typical = { pass: pass_at, suspect: suspect_at, fail: suspect_at / 10 };
  const preview = h("div.stack", { "aria-live": "polite" });
  const save = h("button.primary", "Save");
  const probability = parts.textInput("probability", {
    inputmode: "decimal",
    value: pattern.probability,
    oninput: tryOut,
  });
  const outcome = parts.select(Object.keys(typical), pattern.outcome, {
    onchange() {
      probability.value = outcome.value === pattern.outcome ? pattern.probability : typical[outcome.value];
      tryOut();
    },
  });
  const change = () => ({ pattern: pattern.id, probability: parsed(probability.value) });

  function tryOut() {
    const typed = change().probability;
    const isChanged = typed !== null && typed !== pattern.probability;
    probability.ariaInvalid = typed === null;
    if (typed !== null) outcome.value = outcomeOf(typed);
    save.disabled = true; // until the steward can see what it would do
    show(preview, isChanged && "preview", change(), (reply) => {
      save.disabled = !reply;
      if (reply) return [h("p.quiet", `With the probability ${typed}:`), moves(reply.moves)];
      return h(
        "p.quiet",
        typed === null
          ? "A probability is a number from 0 to 1."
          : "Change either to see which pairs would move.",
      );
    });
  }

  function onsubmit(event) {
    event.preventDefault();
    save.disabled = true;
    fill(preview, h("p.quiet", "Saving, and indexing the records again…"));
    post("save", change()).then(onSaved, (error) => {
      fill(preview, parts.problem(error));
      save.disabled = false;
    });
  }

  tryOut();
  return h(
    "form.stack",
    { onsubmit },
    h(
      "div",
      h("h2", parts.reason({ pattern: pattern.id, label: pattern.label })),
      parts.needs(pattern.needs),
    ),
    pattern.at_most && h("p.quiet", "Its probability is an upper limit: the evidence may give less."),
    pattern.at_least && h("p.quiet", "Its probability is a lower limit: the evidence may give more."),
    h("div.row", parts.field("Probability", probability), parts.field("Outcome", outcome), save),
    pattern.pairs > 0 &&
      h("a", { href: parts.address("review", { pattern: pattern.id }) }, "Review this pattern's pairs"),
    preview,
  );
}

const moves = (all) => (all.length ? all.map(move) : h("p", "No pair would change its outcome."));

const move = ({ before, after, pairs, examples }) => [
  h(
    "h3",
    `${parts.counted(pairs, "pair")} would move from `,
    parts.outcome(before),
    " to ",
    parts.outcome(after),
  ),
  h("ul.examples", examples.map(example)),
  pairs > examples.length && h("p.quiet", `and ${parts.number(pairs - examples.length)} more`),
];

const example = (pair) =>
  h(
    "li",
    h("a.both", { href: parts.whyAddress(pair) }, pair.lines.map(parts.recordLine)),
    pair.decision && h("span.tag", `decided: ${pair.decision}`),
  );
