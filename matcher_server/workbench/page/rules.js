// Rules: what each pattern and window key does on this data.

import { fill, h } from "./dom.js";
import { editor } from "./editor.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

export function rules() {
  const said = h("div.said", { role: "status", tabindex: -1 });
  const place = h("div");
  const load = () => show(place, "rules", {}, (reply) => sheet(reply, onSaved));

  function onSaved({ file, troubles }) {
    fill(said, parts.done(troubles.length ? "Saved" : "Saved and in use", `The change is in ${file}.`));
    said.focus();
    load();
  }

  load();
  return { element: h("div.stack", said, place) };
}

function sheet(rules, onSaved) {
  const panel = h(
    "aside.card",
    { "aria-label": "Change" },
    parts.empty("Try a change", "Choose a pattern to see which pairs another probability would move."),
  );

  function choose(pattern, button) {
    for (const row of button.closest("tbody").rows) row.ariaCurrent = row.contains(button) ? "true" : null;
    fill(panel, editor(pattern, rules, onSaved));
    panel.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.stopPropagation();
      button.focus();
    };
    panel.scrollIntoView({ block: "nearest" });
    panel.querySelector("input").select();
    panel.querySelector("input").focus();
  }

  const thresholds = `A pair is suspect from ${rules.suspect_at} and passes from ${rules.pass_at}.`;
  const narrowing = `A window of more than ${rules.max_window} records is narrowed; one that stays so large is crowded.`;
  return h(
    "div.rules",
    h(
      "div.stack",
      parts.heading("Patterns", `${parts.counted(rules.pairs, "pair")} compared. ${thresholds}`),
      patternTable(rules, choose),
      parts.heading("Window keys", narrowing),
      rules.without_key > 0 &&
        parts.notice(
          "Never compared",
          `${parts.counted(rules.without_key, "record")} without any window key.`,
        ),
      keyTable(rules.keys),
    ),
    panel,
  );
}

const numeric = (label, value) =>
  h(value ? "td.numeric" : "td.numeric.quiet", { "data-label": label }, parts.number(value));
const numericHeadings = (...titles) => titles.map((title) => h("th.numeric", title));

function patternTable({ patterns, weights }, choose) {
  const row = (pattern) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        h(
          "button.plain",
          { onclick: (event) => choose(pattern, event.currentTarget) },
          parts.reason({ pattern: pattern.id, label: pattern.label }),
        ),
      ),
      h("td", parts.outcome(pattern.outcome)),
      numeric("Pairs", pattern.pairs),
      h(
        "td.numeric",
        { "data-label": "Gives" },
        pattern.at_most && "≤ ",
        pattern.at_least && "≥ ",
        String(pattern.probability),
      ),
      confirmed(pattern),
    );
  return parts.table(
    "patterns",
    [h("th", "Pattern"), h("th", "Outcome"), numericHeadings("Pairs", "Gives", "Confirmed")],
    [
      patterns.map(row),
      h(
        "tr",
        h("th", { scope: "row" }, "No pattern: the evidence decides"),
        h("td"),
        numeric("Pairs", weights.pairs),
        h("td"),
        confirmed(weights),
      ),
    ],
  );
}

function confirmed({ same, different }) {
  const decided = same + different;
  if (!decided) return h("td.numeric.quiet", { "data-label": "Confirmed", title: "No decisions yet" }, "–");
  return h(
    "td.numeric",
    { "data-label": "Confirmed" },
    h("span.quiet", `${parts.number(same)} of ${parts.number(decided)} · `),
    h("b", parts.chance(same / decided)),
  );
}

function keyTable(keys) {
  const row = (key) =>
    h(
      "tr",
      h("th", { scope: "row" }, parts.keyName(key.name)),
      numeric("Pairs", key.pairs),
      numeric("Largest window", key.largest_window),
      h("td.id", { "data-label": "Its value" }, key.largest_value),
      numeric("Narrowed", key.narrowed),
      numeric("Crowded", key.crowded),
    );
  const headings = [
    h("th", "Key"),
    numericHeadings("Pairs", "Largest window"),
    h("th", "Its value"),
    numericHeadings("Narrowed", "Crowded"),
  ];
  return parts.table("windows", headings, keys.map(row));
}
