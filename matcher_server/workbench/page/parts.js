// The small pieces that several views show. None of them speaks by colour alone.

import { h } from "./dom.js";

const SIGNS = { pass: "✓", suspect: "?", fail: "✕" };
const BLANKS = { "?": "Blank on one side", "-": "Blank on both sides" };

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spoken = (name) => name.replaceAll("_", " ");
const sentence = (text) => text[0].toUpperCase() + text.slice(1);
export const address = (view, query) => `#${view}?${new URLSearchParams(query)}`;
export const whyAddress = ({ tenant, left, right }) => address("why", { tenant, left, right });

/** Rounded down, so that 0.899 is not shown as the 0.90 that would pass. */
export const chance = (probability) => (Math.floor(probability * 100 + 1e-9) / 100).toFixed(2);

export const outcome = (name) =>
  h(`span.outcome.${name}`, h("span", { "aria-hidden": "true" }, SIGNS[name]), name);

export const grade = (letter) =>
  h("abbr.grade", { "data-grade": letter, title: BLANKS[letter] ?? `Grade ${letter}` }, letter);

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
  pattern === null ? "Decided by the weights" : [h("span.tag", pattern), " ", label];

export const needs = (grades) =>
  h(
    "span.needs",
    "Fits the grades:",
    Object.entries(grades).map(([field, letters]) => h("span", `${spoken(field)} `, h("b", letters))),
  );

export const notice = (title, text) => h("p.notice", h("strong", `${title}. `), sentence(text));
export const problem = (error) =>
  h("p.notice.problem", { role: "alert" }, h("strong", "Error: "), error.message);
export const empty = (title, text) => h("div.empty", h("h2", title), h("p", text));
export const heading = (title, text) => h("div.heading", h("h2", title), h("p.quiet", text));

export const field = (label, control) => h("label.field", h("span", label), control);

export const textInput = (name, attributes) =>
  h("input", { name, type: "text", autocomplete: "off", spellcheck: "false", ...attributes });

export const tenantField = (tenants, chosen) =>
  tenants.length > 0 &&
  field(
    "Tenant",
    h(
      "select",
      { name: "tenant" },
      tenants.map((name) => h("option", { selected: name === chosen }, name)),
    ),
  );

export const table = (name, headings, rows) =>
  h("div.card.scrolls", h(`table.${name}`, h("thead", h("tr", headings)), h("tbody", rows)));
