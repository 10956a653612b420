// The small pieces that several views show. None of them speaks by colour alone.

import { h } from "./dom.js";

const SIGNS = { pass: "✓", suspect: "?", fail: "✕" };

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spoken = (name) => name.replaceAll("_", " ");
export const keyName = (name) => spoken(name).replaceAll("+", " + ");
export const idsOf = ({ tenant = "", left, right }) => ({ tenant, left, right });

/** Leaves out what is blank. */
export function address(view, query = {}) {
  const given = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return given ? `#${view}?${given}` : `#${view}`;
}
export const whyAddress = (pair) => address("why", idsOf(pair));
export const clusterLink = (tenant, id, ...content) =>
  h("a", { href: address("cluster", { tenant, id }) }, content);

/** Rounded down, so that 0.899 is not shown as the 0.90 that would pass. */
export const chance = (probability) => (Math.floor(probability * 100 + 1e-9) / 100).toFixed(2);

export const outcome = (name) =>
  h(`span.outcome.${name}`, h("span", { "aria-hidden": "true" }, SIGNS[name]), name);

export const figure = (judged) =>
  h("div.figure", h("strong", chance(judged.probability)), outcome(judged.outcome));

export const grade = ({ grade, words }) => h("span.grade", { "data-grade": grade }, words);

export const marked = (pieces) =>
  h(
    "bdi",
    pieces.map(([text, differs]) => (differs ? h("mark", text) : text)),
  );

export const recordLine = (values) =>
  h(
    "span.line",
    values.map((value) => h("bdi", value)),
  );

export const reason = ({ pattern, label }) =>
  pattern === null ? "Decided by the sum of the evidence" : [h("span.tag", pattern), " ", label];

export const needs = (words) =>
  h(
    "span.needs",
    "It fits where",
    Object.entries(words).map(([field, allowed]) => h("span", `${spoken(field)} is `, h("b", allowed))),
  );

/** The server's messages start in lower case, and often with a path that must stay as it is. */
export const notice = (title, text) =>
  h("p.notice", h("strong", `${title}${/^[A-Z\d]/.test(text) ? "." : ":"} `), text);
export const done = (title, text) => h("p.notice.done", h("strong", `${title}. `), text);
export const problem = (error) =>
  h("p.notice.problem", { role: "alert" }, h("strong", "Error: "), error.message);
export const empty = (title, text) => h("div.empty", h("h2", title), h("p", text));
export const heading = (title, text) => h("div.heading", h("h2", title), h("p.quiet", text));
export const provisional = ({ is_final }) =>
  !is_final && h("p.note.provisional", "Applying the latest decisions, which may move further records…");

export const field = (label, control) => h("label.field", h("span", label), control);

export const textInput = (name, attributes) =>
  h("input", { name, type: "text", autocomplete: "off", spellcheck: "false", ...attributes });

export const select = (choices, chosen, attributes, named = String) =>
  h(
    "select",
    attributes,
    choices.map((value) => h("option", { value, selected: value === chosen }, named(value))),
  );

export const tenantField = (tenants, chosen, onchange = null) =>
  tenants.length > 0 && field("Tenant", select(tenants, chosen, { name: "tenant", onchange }));

export const formValues = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));

/** In a narrow window each row becomes a block, in which a cell's `data-label` stands for its heading. */
export const table = (name, headings, rows) =>
  h("div.card", h(`table.${name}`, h("thead", h("tr", headings)), h("tbody", rows)));

/** Links to the pages before and after this one, which starts at `query.start`. */
export function pager(view, query, total, page) {
  const start = Number(query.start ?? 0);
  const link = (name, start) => h("a", { href: address(view, { ...query, start }), "data-key": name }, name);
  const shown = `${number(Math.min(start + 1, total))} to ${number(Math.min(start + page, total))} of ${number(total)}`;
  return (
    (total > page || start > 0) &&
    h(
      "p.row.pager",
      start > 0 && link("Previous", Math.max(start - page, 0)),
      h("span.quiet", shown),
      start + page < total && link("Next", start + page),
    )
  );
}
