// One cluster: its records beside its golden record, and splitting one off or joining another cluster.

import { acting, toolbar } from "./acting.js";
import { clusterItem } from "./clusters.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { remember } from "./frame.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

export function cluster({ tenant = "", id = "", other = "", start = 0 }) {
  const place = h("section.stack", { "aria-label": "Cluster" });
  const query = { tenant, id, other, start };
  const joinAddress = (other) => parts.address("cluster", { tenant, id: query.id, other });
  const actions = acting(load);

  function load() {
    remember(parts.address("cluster", query));
    return show(place, "cluster", query, sheet);
  }

  /** The view stays with the rest, even if it was opened by the record that leaves. */
  const split = (member, { size, members, id }) =>
    actions.act(async () => {
      const said = await actions.write("split", { tenant, id: member.id, size }, `Split off: ${member.id}`);
      if (member.id === id) query.id = (members.find((each) => each !== member) ?? member).id;
      query.start = 0;
      return said;
    });

  const join = ({ size }) =>
    actions.act(async () => {
      const body = { tenant, id: query.id, other: query.other, size };
      const said = await actions.write("join", body, `Joined: ${body.id} and ${body.other}`);
      query.other = "";
      return said;
    });

  function sheet(reply) {
    const canSplit = reply.size > 1 && !reply.joining;
    const splitButton = (member) =>
      canSplit && h("button", { onclick: split(member, reply), "data-key": member.id }, "Split off");
    return [
      reply.joining > 0 && proposal(reply, join(reply), joinAddress("")),
      query.other && !reply.joining && parts.notice("Nothing to join", `${query.other} is in this cluster.`),
      parts.heading(parts.counted(reply.size, "record"), "What differs from the golden record is marked."),
      parts.provisional(reply),
      h(
        "div.cards",
        { "--rows": reply.columns.length + 2 },
        goldenCard(reply),
        reply.members.map((member) => memberCard(member, reply, tenant, splitButton(member))),
      ),
      parts.pager("cluster", query, reply.size, reply.page),
      reply.nearby.length > 0 && [
        parts.heading("May belong here", "Choose one to see the two clusters as one, before you join them."),
        h(
          "ol.card.list.nearby",
          reply.nearby.map((each) => clusterItem(each, "best link", joinAddress(each.id))),
        ),
      ],
      reply.decisions.length > 0 && [
        parts.heading("Decisions", "On these records."),
        entryList(reply.decisions, actions),
      ],
    ];
  }

  function onsubmit(event) {
    event.preventDefault();
    location.hash = joinAddress(parts.formValues(event.target).other);
  }

  const form = h(
    "form.row",
    { onsubmit },
    parts.field("Join with the cluster of this id", parts.textInput("other", { required: true })),
    h("button", "Show as one"),
  );
  const { bar, keys } = toolbar(actions);
  load();
  return { element: h("div.stack", h("div.row.spread", form, bar), place), keys };
}

const proposal = ({ joining, overrules }, onclick, href) =>
  h(
    "div.notice.row.proposal",
    h(
      "p.body",
      h("strong", "Not joined yet. "),
      `This is the cluster with ${parts.counted(joining, "more record")}.`,
      overrules > 0 && ` Joining takes back ${parts.counted(overrules, "decision")} that they differ.`,
    ),
    h("button.primary", { onclick, "data-key": "join" }, "Join"),
    h("a", { href }, "Cancel"),
  );

const cells = (columns, values) =>
  columns.map((name, at) => h("div.cell", h("span.note", name), h("span.line", values[at])));

const goldenCard = ({ columns, golden, survivor }) =>
  h(
    "article.card.golden",
    h("div.top", h("h3", "Golden record"), h("p.note", "built on ", h("span.id", survivor))),
    cells(
      columns,
      golden.map((text) => h("bdi", text)),
    ),
    h("div"),
  );

function memberCard({ id, values, probability, linked, is_joining }, { columns }, tenant, button) {
  const link =
    linked !== null &&
    h(
      "a",
      { href: parts.whyAddress({ tenant, left: id, right: linked }) },
      `${parts.chance(probability)} with ${linked}`,
    );
  return h(
    "article.card.member",
    { "aria-label": id },
    h("div.top", h("h3", h("span.id", id), " ", is_joining && h("span.tag", "joining")), h("p.note", link)),
    cells(columns, values.map(parts.marked)),
    h("div.bottom", button),
  );
}
