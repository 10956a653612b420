// The results, each made afresh with all decisions so far.

import { fill, h } from "./dom.js";
import * as parts from "./parts.js";
import { finished, newToken } from "./server.js";

const TABLES = {
  cleaned: ["Cleaned table", "Every row, with its cluster"],
  golden: ["Golden records", "One for each partner"],
  mapping: ["Mapping", "Each id, with the id that survives it"],
};
const FORMATS = { xlsx: "xlsx", csv: "CSV" };

export function downloads() {
  const said = h("div.said.quiet", { role: "status" });

  async function download(table, format, button) {
    if (button.ariaDisabled) return;
    const ticket = newToken();
    button.ariaDisabled = true;
    try {
      const { name } = await finished("download", { ticket, table, format }, ({ step }) =>
        fill(said, `${step}…`),
      );
      h("a", { href: `workbench/downloads/${ticket}`, download: name }).click();
      fill(said, `Downloaded ${name}`);
    } catch (error) {
      fill(said, parts.problem(error));
    }
    button.ariaDisabled = null;
  }

  const row = ([table, [title, text]]) =>
    h(
      "div.row.download",
      h("div.body", h("h3", title), h("p.note", text)),
      Object.entries(FORMATS).map(([format, name]) =>
        h(
          "button",
          { "aria-label": `${title} as ${name}`, onclick: ({ target }) => download(table, format, target) },
          name,
        ),
      ),
    );
  const advice = h("p.note", "For a spreadsheet, take xlsx: it keeps leading zeros, and text stays text.");
  return h("div.card.stack.padded", h("h2", "Download"), Object.entries(TABLES).map(row), advice, said);
}
