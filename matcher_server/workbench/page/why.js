// Why: one pair's way through the pipeline, or the step at which it was lost.

import { h } from "./dom.js";
import { fieldTable, idHeadings, verdict } from "./pair.js";
import * as parts from "./parts.js";
import { get, show } from "./server.js";

let last = {}; // outlasts a look at another view

export function why({ tenants }, query) {
  const ids = (last = query.left && query.right ? query : last);
  const answer = h("section.stack", { "aria-label": "Explanation" });
  const form = h(
    "form.row",
    {
      onsubmit(event) {
        event.preventDefault();
        const entries = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
        location.hash = parts.address("why", entries);
      },
    },
    parts.tenantField(tenants, ids.tenant),
    parts.field("First id", parts.textInput("left", { value: ids.left, required: true })),
    parts.field("Second id", parts.textInput("right", { value: ids.right, required: true })),
    h("button.primary", "Explain"),
  );
  show(
    answer,
    () => ids.left && get("why", ids),
    (pair) => (pair ? explanation(pair) : invitation()),
  );
  return { element: h("div.stack", form, answer), focus: ids.left ? null : form.elements.left };
}

const invitation = () =>
  parts.empty("Why do two records match, or not?", "Give their ids, or press Compare on two hits in Search.");

const explanation = (pair) => [
  verdict(pair),
  pair.lost_at !== null && parts.notice("The duplicate check loses this pair", pair.lost_at),
  parts.heading(
    "Fields",
    "Each value as given, and below it as cleaned. Evidence is in bits: +1 doubles the odds.",
  ),
  fieldTable(pair, { cleaned: true }),
  parts.heading("Window keys", "Records are compared only if they have one in common."),
  parts.table("keys", [h("th", "Key"), idHeadings(pair), h("th", "In common")], pair.keys.map(keyRow)),
];

const keyRow = (key) =>
  h(
    "tr",
    h("th", { scope: "row", title: key.parts.map(parts.spoken).join(" + ") }, key.name),
    key.values.map((values) => h("td.id", values.join("  "))),
    h("td", key.shared ? h("span.shared", "✓ yes") : h("span.quiet", "no")),
  );
