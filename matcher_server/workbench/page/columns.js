// What each column is taken for, and a steward's corrections.

import { fill, h } from "./dom.js";
import * as parts from "./parts.js";
import { post } from "./server.js";

const KIND_NAMES = {
  ignore: "not matched",
  text: "other text",
  code: "other code",
  category: "other category",
  date: "other date",
};
const kindName = (kind) => KIND_NAMES[kind] ?? parts.spoken(kind);

export function columns({ columns, kinds, is_tuned, is_edited, is_store }, said, onCorrected) {
  const changed = new Map();
  const apply = h(
    "button.primary",
    { disabled: !is_tuned, "data-key": "apply" },
    is_tuned ? "Tune again" : "Apply",
  );

  function row({ name, kind, reason, examples }) {
    function onchange({ target }) {
      if (target.value === kind) changed.delete(name);
      else changed.set(name, target.value);
      apply.disabled = !is_tuned && !changed.size;
    }
    const choice = { onchange, "aria-label": `${name} holds`, disabled: is_store };
    return h(
      "tr",
      h("th", { scope: "row" }, name),
      h("td", parts.select([...new Set([...kinds, kind])], kind, choice, kindName)),
      h("td.quiet", reason),
      h("td", parts.recordLine(examples)),
    );
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (apply.ariaDisabled) return;
    apply.ariaDisabled = true;
    fill(
      said,
      h("p.quiet", is_tuned ? "Tuning, and indexing the records again…" : "Indexing the records again…"),
    );
    try {
      const { earlier_rules } = await post("correct", { columns: Object.fromEntries(changed) });
      const kept = earlier_rules ? ` The rules that you had changed are kept in ${earlier_rules}.` : "";
      await onCorrected(
        parts.done(is_tuned ? "Tuned again" : "Applied", `The columns are read as shown.${kept}`),
      );
    } catch (error) {
      fill(said, parts.problem(error));
      apply.ariaDisabled = null;
    }
  }

  const advice = is_edited
    ? "Tuning starts afresh, and sets the rules that you have changed aside."
    : "Tuning uses your corrections, and learns from the decisions so far.";
  return h(
    "form.stack.columns",
    { onsubmit },
    parts.heading(
      "Columns",
      is_store ? "As they were read when they were loaded." : "Correct any that is misread.",
    ),
    parts.table(
      "columns",
      ["Column", "Taken for", "Why", "Such as"].map((title) => h("th", title)),
      columns.map(row),
    ),
    h("div.row.actions", (is_tuned || !is_store) && apply, is_tuned && h("span.quiet", advice)),
    said,
  );
}
