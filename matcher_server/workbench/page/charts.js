// Small bar charts. Every bar has its number, so its height is only an aid.

import { h } from "./dom.js";
import * as parts from "./parts.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact" });

/** Heights go by the square root, or the largest bar would hide all the others. */
function chart(title, text, bars) {
  const most = Math.max(1, ...bars.map(({ count }) => count));
  const bar = ({ name, count, tone }) =>
    h(
      `li.${tone}`,
      { title: `${name}: ${parts.number(count)}` },
      h("span.note", name),
      h("span.column", { "--share": Math.sqrt(count / most) }),
      h(count ? "span" : "span.quiet", SHORT.format(count)),
    );
  return h("figure.card.padded", h("figcaption", parts.heading(title, text)), h("ol.chart", bars.map(bar)));
}

export const probabilityChart = (bars, passAt) =>
  chart(
    "Probabilities",
    `Records' best links, and pairs in doubt. They pass from ${passAt}.`,
    bars.map(({ from, count, outcome }) => ({ name: parts.chance(from).slice(1), count, tone: outcome })),
  );

const range = ({ from, below }) =>
  below === null ? `${from}+` : below - 1 > from ? `${from}–${below - 1}` : `${from}`;

export const sizeChart = (bars) =>
  chart(
    "Cluster sizes",
    "How many partners have so many records.",
    bars.map((each) => ({ name: range(each), count: each.count, tone: "plain" })),
  );
