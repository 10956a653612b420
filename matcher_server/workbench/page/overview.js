// Overview: how far the work has come, its results, and how the file is read.

import { probabilityChart, sizeChart } from "./charts.js";
import { columns } from "./columns.js";
import { fill, h } from "./dom.js";
import { downloads } from "./downloads.js";
import { readOutline } from "./frame.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

export function overview() {
  const figures = h("section.stack", { "aria-label": "Progress" });
  const setup = h("section.stack", { "aria-label": "Setup" });
  const said = h("div.said", { role: "status" });

  function load() {
    show(figures, "progress", {}, progress);
    return show(setup, "setup", {}, (reply) => [
      h("div.halves", files(reply), downloads()),
      columns(reply, said, onCorrected),
    ]);
  }

  async function onCorrected(words) {
    await Promise.all([load(), readOutline()]);
    fill(said, words);
  }

  load();
  return { element: h("div.stack", figures, setup) };
}

const tile = (value, name, view) =>
  h(
    "a.card.tile",
    { href: `#${view}`, "data-key": name },
    h("strong", parts.number(value)),
    h("span.quiet", name),
  );

const progress = (reply) => [
  h(
    "div.tiles",
    tile(reply.records, "records", "search"),
    tile(reply.partners, "partners", "clusters"),
    tile(reply.clusters, "with several records", "clusters"),
    tile(reply.to_review, "left to review", "review"),
    tile(reply.decisions, "decisions", "decisions"),
  ),
  parts.provisional(reply),
  h("div.halves", probabilityChart(reply.probabilities, reply.pass_at), sizeChart(reply.sizes)),
];

function files({ data, rules, is_tuned, is_edited, labels, command }) {
  const origin = is_tuned
    ? `tuned on this data${is_edited ? ", and changed since" : ""}`
    : "as given by --config";
  const entry = (name, path, note) =>
    h("div.cell", h("span.note", name), h("span", h("span.id", path), note && h("span.quiet", ` · ${note}`)));
  return h(
    "div.card.stack.padded.files",
    h("h2", "In use"),
    entry("Data", data),
    entry("Rules", rules, origin),
    entry("Decisions, as a labels file", labels),
    entry("The same results on the command line", command),
  );
}
