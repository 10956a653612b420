// Tries another probability for one pattern, shows the pairs that would move, and saves it.

import { fill, h } from "./dom.js";
import * as parts from "./parts.js";
import { get, post, show } from "./server.js";

export function editor(pattern, { pass_at, suspect_at, shipped, folder }, onSaved) {
  const outcomeOf = (value) => (value >= pass_at ? "pass" : value >= suspect_at ? "suspect" : "fail");
  const typical = { pass: pass_at, suspect: suspect_at, fail: suspect_at / 10 };
  const preview = h("div.stack", { "aria-live": "polite" });
  const save = h("button.primary", shipped ? "Save in a copy" : "Save");
  const probability = h("input", {
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    required: true,
    value: pattern.probability,
    oninput: tryOut,
  });
  const outcome = h(
    "select",
    {
      onchange() {
        probability.value = outcome.value === pattern.outcome ? pattern.probability : typical[outcome.value];
        tryOut();
      },
    },
    Object.keys(typical).map((name) => h("option", name)),
  );
  const change = () => ({ pattern: pattern.id, probability: probability.valueAsNumber });

  function tryOut() {
    const isValid = probability.validity.valid;
    const isChanged = isValid && probability.valueAsNumber !== pattern.probability;
    if (isValid) outcome.value = outcomeOf(probability.valueAsNumber);
    save.disabled = true; // until the steward can see what it would do
    show(
      preview,
      () => isChanged && get("preview", change()),
      (reply) => {
        save.disabled = !reply;
        if (reply) return moves(reply.moves);
        return h(
          "p.quiet",
          isValid ? "Change either to see which pairs would move." : "A probability is a number from 0 to 1.",
        );
      },
    );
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
      parts.needs(pattern.grades),
    ),
    pattern.at_most && h("p.quiet", "Its probability is an upper limit: the weights may give less."),
    h("div.row", parts.field("Probability", probability), parts.field("Outcome", outcome), save),
    shipped && h("p.quiet", `The shipped rules stay as they are. Saving copies them to ${folder}.`),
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
    h("a", { href: parts.whyAddress(pair) }, pair.records.map(parts.recordLine)),
    pair.same !== null && h("span.tag", pair.same ? "decided: same" : "decided: different"),
  );
