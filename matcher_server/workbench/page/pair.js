// Two records side by side with their evidence, as Why and Review show them.

import { h } from "./dom.js";
import { decidedBy } from "./entries.js";
import * as parts from "./parts.js";

const RIVALS = ["Against strangers", "Against neighbours"];
const ODDS = new Intl.NumberFormat("en", {
  notation: "compact",
  compactDisplay: "long",
  maximumSignificantDigits: 2,
});
const TRILLION = 1e12;

export const verdict = (pair, ...more) =>
  h(
    "div.card.verdict",
    parts.figure(pair),
    h(
      "div.body",
      h("h2", parts.reason(pair)),
      h("p.account", sumInWords(pair.evidence_sum), " ", overruling(pair)),
      pair.pattern !== null && parts.needs(pair.needs),
    ),
    more,
  );

/** What a steward's decisions say of the pair, which goes before any verdict. */
export function standing({ decision, is_settled, is_one_partner }) {
  const words = is_one_partner ? "The same partner" : "Different partners";
  if (decision) return parts.done(words, `Decided ${decidedBy(decision)}.`);
  return is_settled && parts.done(words, "That follows from other decisions.");
}

function odds(bits) {
  const times = 2 ** Math.abs(bits);
  const said = times >= TRILLION ? "over a trillion" : ODDS.format(times);
  return said === "1" ? "about as likely as" : `${said} times ${bits > 0 ? "likelier" : "less likely"} than`;
}

function sumInWords(sum) {
  if (!sum) return "These rules weigh no evidence.";
  const [strangers, neighbours] = sum.total;
  const rival =
    neighbours === undefined
      ? ""
      : `, ${strangers > 1 && neighbours < 1 ? "but" : "and"} ${odds(neighbours)} neighbours (relatives, sister companies, tenants of one house)`;
  return `One partner is ${odds(strangers)} two strangers${rival}. That makes ${parts.chance(sum.probability)}.`;
}

function overruling({ overruling, pattern, probability, evidence_sum }) {
  const chance = parts.chance(probability);
  const differs = evidence_sum && parts.chance(evidence_sum.probability) !== chance;
  const does = `Pattern ${pattern} ${differs ? "overrules that" : "decides"}`;
  const words = {
    veto: `${does}: it gives ${chance}, and keeps the two out of one cluster.`,
    at_most: `${does}: it allows ${chance} at most.`,
    at_least: `${does}: it gives ${chance} at least.`,
    pattern: `${does}: it gives ${chance}, whatever the evidence.`,
    copies: `It is raised to ${chance}, since identical records and namesakes are always worth a look.`,
  };
  return overruling && h("b", words[overruling]);
}

export const idHeadings = ({ tenant, left, right }) =>
  [left, right].map((id) => h("th.side", parts.clusterLink(tenant, id, h("span.id", id))));

/** With `cleaned`, each value's cleaned form stands below it and carries the marks. */
export function fieldTable(pair, { cleaned }) {
  const { start, fields, total = [] } = pair.evidence_sum ?? {};
  const most = Math.max(1, ...[start ?? [], total, ...Object.values(fields ?? {})].flat().map(Math.abs));
  const bars = (bits) =>
    total.map((_, at) =>
      h("td.weighed", { "data-label": bits && RIVALS[at] }, bits && evidence(bits[at], most)),
    );
  const line = (row) =>
    h(
      "tr",
      h("th", { scope: "row" }, parts.spoken(row.name)),
      [0, 1].map((side) => h("td.value", cleaned && row.cleaned ? withCleaned(row, side) : shown(row, side))),
      h(
        "td.graded",
        row.grade ? parts.grade(row) : h("span.note", "not compared"),
        row.counted_with && h("div.note", `counted with ${parts.spoken(row.counted_with)}`),
      ),
      bars(row.grade && !"?-".includes(row.grade) ? fields?.[row.name] : undefined),
    );
  const summary = (title, text, bits) =>
    bits && h("tr.sum", h("th", { scope: "row" }, title), h("td.note", { colspan: 3 }, text), bars(bits));
  const weighed = pair.fields.filter((row) => row.grade);
  return parts.table(
    "fields",
    [
      h("th", "Field"),
      idHeadings(pair),
      h("th", "They are"),
      total.map((_, at) => h("th.centred", RIVALS[at])),
    ],
    [
      summary("Starting odds", "Before any field is looked at.", start),
      weighed.map(line),
      summary("In all", "In bits: each +1 doubles the odds. The lower sum counts most.", start && total),
      pair.fields.filter((row) => !row.grade).map(line),
    ],
  );
}

const withCleaned = ({ given, cleaned }, side) => [
  h(
    "bdi",
    given[side].map(([text]) => text),
  ),
  h("div.cleaned", parts.marked(cleaned[side])),
];

/** A value that was found inside another field has only its cleaned form. */
const shown = ({ given, cleaned }, side) =>
  given[side].length || !cleaned ? parts.marked(given[side]) : h("span.cleaned", parts.marked(cleaned[side]));

function evidence(bits, most) {
  const size = Math.abs(bits).toFixed(1);
  return h(
    `div.evidence.${bits < 0 ? "against" : "for"}`,
    h("span.bar", { "--share": Math.abs(bits) / most }),
    h("span.bits", size === "0.0" ? "0" : `${bits > 0 ? "+" : "−"}${size}`),
  );
}
