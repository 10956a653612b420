// Clusters: those of several records, the largest or the least sure first.

import { h } from "./dom.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

const ORDERS = { largest: "Largest first", least_sure: "Least sure first" };

export function clusters({ order = "largest", start = 0 }) {
  const place = h("section.stack", { "aria-label": "Clusters" });
  const choices = Object.entries(ORDERS).map(([name, words]) =>
    h(
      "a",
      { href: parts.address("clusters", { order: name }), "aria-current": name === order && "true" },
      words,
    ),
  );
  show(place, "clusters", { order, start }, (reply) => listed(reply, { order, start }));
  return { element: h("div.stack", h("div.choices", choices), place) };
}

function listed(reply, query) {
  if (!reply.total) return parts.empty("No clusters", "Every record is a partner by itself.");
  const item = (each) =>
    clusterItem(each, "weakest link", parts.address("cluster", { tenant: each.tenant, id: each.id }));
  return [
    parts.heading(parts.counted(reply.total, "cluster"), "Each is one partner with several records."),
    parts.provisional(reply),
    h("ol.card.list.clusters", reply.clusters.map(item)),
    parts.pager("clusters", query, reply.total, reply.page),
  ];
}

export const clusterItem = ({ size, line, id, tenant, probability }, chanceOf, href) =>
  h(
    "li",
    h("div.figure", h("strong", parts.number(size)), h("span.note", size === 1 ? "record" : "records")),
    h(
      "div.body",
      h("a.both", { href, "data-key": href }, parts.recordLine(line)),
      h(
        "p.note",
        tenant && `Tenant ${tenant} · `,
        h("span.id", id),
        ` · ${chanceOf} ${parts.chance(probability)}`,
      ),
    ),
  );
