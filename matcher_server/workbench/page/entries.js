// Decisions as a list, each with who made it and when. One that stands can be changed.

import { h } from "./dom.js";
import * as parts from "./parts.js";

const NAMES = { same: "same", different: "different", none: "taken back", deleted: "record deleted" };
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const decidedBy = ({ by, at, reason }) =>
  `${by ? `by ${by} ` : ""}on ${WHEN.format(new Date(at))}${reason ? `: ${reason}` : ""}`;

const isChanged = ({ stands, decision }) => !stands && ["same", "different"].includes(decision);

export function entryList(entries, { act, decide }) {
  const change = (entry, decision, name) =>
    h("button", { onclick: act(() => decide(entry, decision, entry.position)) }, name);
  const changes = (entry) => {
    const other = entry.decision === "same" ? "different" : "same";
    return h("div.row", change(entry, other, `Change to ${other}`), change(entry, "none", "Take back"));
  };
  const item = (entry) =>
    h(
      entry.stands ? "li" : "li.ended",
      h("div.figure", h(`span.decision.${entry.decision}`, NAMES[entry.decision])),
      h(
        "div.body",
        h(
          "a.both",
          { href: parts.whyAddress(entry) },
          [entry.left, entry.right].map((id, side) =>
            h("span", h("span.id", id), parts.recordLine(entry.lines[side])),
          ),
        ),
        h("p.note", decidedBy(entry), isChanged(entry) && " · changed since"),
      ),
      entry.stands && changes(entry),
    );
  return h("ol.card.list.entries", entries.map(item));
}
