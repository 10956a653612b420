// Why: one pair's way through the pipeline, or the step at which it was lost.

import { acting, pairChoices, toolbar } from "./acting.js";
import { h } from "./dom.js";
import { outline } from "./frame.js";
import { fieldTable, idHeadings, standing, verdict } from "./pair.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

export function why({ tenant = outline.tenants[0] ?? "", left, right }) {
  const answer = h("section.stack", { "aria-label": "Explanation" });
  const reason = parts.textInput("reason", { placeholder: "Reason, if you like", "aria-label": "Reason" });
  let pair = null;

  function load() {
    pair = null;
    return show(answer, left && right && "why", { tenant, left, right }, (reply) => {
      pair = reply;
      bar.hidden = !pair;
      reason.value = "";
      return pair ? explanation(pair) : invitation();
    });
  }

  function onsubmit(event) {
    event.preventDefault();
    location.hash = parts.address("why", parts.formValues(form));
  }

  const form = h(
    "form.row",
    { onsubmit },
    parts.tenantField(outline.tenants, tenant, onsubmit),
    parts.field("First id", parts.textInput("left", { value: left, required: true })),
    parts.field("Second id", parts.textInput("right", { value: right, required: true })),
    h("button.primary", "Explain"),
  );
  const actions = acting(load);
  const choices = pairChoices(
    actions,
    () => pair,
    () => reason.value,
  );
  const { bar, keys } = toolbar(actions, choices, reason);
  bar.hidden = true;
  load();
  const focus = left && right ? null : form.elements[left ? "right" : "left"];
  return { element: h("div.stack", h("div.row.spread", form, bar), answer), focus, keys };
}

const invitation = () =>
  parts.empty("Why do two records match, or not?", "Give their ids, or press Compare on two hits in Search.");

const explanation = (pair) => [
  standing(pair),
  verdict(pair),
  pair.lost_at !== null && parts.notice("The duplicate check loses this pair", pair.lost_at),
  parts.heading(
    "Fields",
    "Each value as given, and below it as cleaned. A bar to the right speaks for one partner.",
  ),
  fieldTable(pair, { cleaned: true }),
  parts.heading("Window keys", "Records are compared only if they have one in common."),
  parts.table("keys", [h("th", "Key"), idHeadings(pair), h("th", "In common")], pair.keys.map(keyRow)),
];

const keyRow = (key) =>
  h(
    "tr",
    h("th", { scope: "row" }, parts.keyName(key.name)),
    key.values.map((values) => h("td.id.value", values.join("  "))),
    h("td", { "data-label": "In common" }, key.shared ? h("span.shared", "✓ yes") : h("span.quiet", "no")),
  );
