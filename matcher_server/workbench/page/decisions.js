// Decisions: all that were made, the newest first.

import { acting, setUser, toolbar, user } from "./acting.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { remember } from "./frame.js";
import * as parts from "./parts.js";
import { show } from "./server.js";

export function decisions({ text = "", start = 0 }) {
  const place = h("section.stack", { "aria-label": "History" });
  let query = { text, start };
  const load = () => show(place, "history", query, listed);
  const actions = acting(load);

  function oninput({ target }) {
    query = { text: target.value.trim(), start: 0 };
    remember(parts.address("decisions", query));
    load();
  }

  function listed({ entries, total, standing, page }) {
    if (!total && query.text)
      return parts.empty("No such decision", "None has that in an id, a steward's name or a reason.");
    if (!total) return parts.empty("No decisions yet", "Decide pairs in Review, or split and join clusters.");
    return [
      parts.heading(
        "History",
        `${parts.counted(standing, "decision")} in force. No entry is ever rewritten.`,
      ),
      entryList(entries, actions),
      parts.pager("decisions", query, total, page),
    ];
  }

  const name = parts.textInput("user", { value: user(), oninput: ({ target }) => setUser(target.value) });
  const { bar, keys } = toolbar(actions);
  const form = h(
    "div.row",
    parts.field("Find an id, a steward or a reason", parts.textInput("text", { value: text, oninput })),
    parts.field("Your name, for new decisions", name),
    bar,
  );
  load();
  return { element: h("div.stack", form, place), keys };
}
