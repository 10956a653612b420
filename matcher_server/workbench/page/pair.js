// Two records side by side, as Why and Review show them.

import { h } from "./dom.js";
import * as parts from "./parts.js";

export const verdict = (pair, ...more) =>
  h(
    "div.card.verdict",
    h("div.figure", h("strong", parts.chance(pair.probability)), parts.outcome(pair.outcome)),
    h("div.body", h("h2", parts.reason(pair)), pair.pattern !== null && parts.needs(pair.needs)),
    more,
  );

export const idHeadings = ({ left, right }) => [left, right].map((id) => h("th.side", h("span.id", id)));

/** With `cleaned`, each value's cleaned form stands below it and carries the marks. */
export function fieldTable(pair, { cleaned }) {
  const most = Math.max(1, ...pair.fields.map(({ evidence }) => Math.abs(evidence ?? 0)));
  const value = (row, side) =>
    cleaned && row.cleaned
      ? h(
          "td",
          h(
            "bdi",
            row.given[side].map(([text]) => text),
          ),
          h("div.cleaned", parts.marked(row.cleaned[side])),
        )
      : h("td", shown(row, side));
  const line = (row) =>
    h(
      "tr",
      h("th", { scope: "row" }, parts.spoken(row.name)),
      [0, 1].map((side) => value(row, side)),
      h("td.numeric", row.score?.toFixed(0)),
      h("td", row.grade ? parts.grade(row.grade) : h("span.note", "unused")),
      h("td", row.grade && evidence(row.evidence, most)),
    );
  return parts.table(
    "fields",
    [
      h("th", "Field"),
      idHeadings(pair),
      h("th.numeric", "Score"),
      h("th", "Grade"),
      h("th.centred", "Evidence: against | for"),
    ],
    [...pair.fields, ...pair.others].map(line),
  );
}

/** A value that was found inside another field has only its cleaned form. */
const shown = ({ given, cleaned }, side) =>
  given[side].length || !cleaned ? parts.marked(given[side]) : h("span.cleaned", parts.marked(cleaned[side]));

const evidence = (bits, most) =>
  h(
    `div.evidence.${bits < 0 ? "against" : "for"}`,
    h("span.bar", { "--share": Math.abs(bits) / most }),
    h("span.bits", bits ? `${bits > 0 ? "+" : "−"}${Math.abs(bits).toFixed(1)}` : "0"),
  );
