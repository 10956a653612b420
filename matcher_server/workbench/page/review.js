// Review: one pair at a time, decided by a key.

import { acting, pairChoices, toolbar } from "./acting.js";
import { h } from "./dom.js";
import { remember } from "./frame.js";
import { fieldTable, standing, verdict } from "./pair.js";
import * as parts from "./parts.js";
import { newToken, show } from "./server.js";

const tab = newToken(); // by which the server gives each tab pairs of its own

export function review({ pattern = "", ...ids }) {
  const place = h("section.stack", { "aria-label": "Pair" });
  let pair = null;

  /** Shows the next pair, or the one with these ids. */
  function load(wanted) {
    pair = null;
    return show(place, "review", { tab, pattern, ...(wanted?.left && parts.idsOf(wanted)) }, (reply) => {
      pair = reply.pair;
      remember(parts.address("review", { pattern, ...(pair && parts.idsOf(pair)) }));
      return sheet(reply, pattern);
    });
  }

  const actions = acting(load);
  const skip = actions.act(async () => (pair ? actions.skip(pair) : {}));
  const { bar, keys } = toolbar(actions, [...pairChoices(actions, () => pair), ["k", "Skip", skip]]);
  load(ids);
  return { element: h("div.stack", bar, place), keys };
}

function sheet({ pair, was_skipped, pairs, open, decisions }, pattern) {
  const scope = pattern
    ? `Pattern ${pattern}: ${parts.number(open)} of ${parts.counted(pairs, "pair")} left, in a random order`
    : `${parts.counted(open, "pair")} left to review`;
  const tally = h("p.quiet.tally", `${scope} · ${parts.counted(decisions, "decision")} made`);
  if (!pair) {
    const cause = decisions
      ? "Each pair is decided, or follows from other decisions."
      : "The rules give no such pair.";
    return [tally, parts.empty("Nothing left to review", cause)];
  }
  return [
    tally,
    was_skipped && parts.notice("Only skipped pairs are left", "This is the one that was put off first."),
    standing(pair),
    verdict(
      pair,
      pair.tenant && h("span.tag", `Tenant ${pair.tenant}`),
      h("a", { href: parts.whyAddress(pair) }, "See why"),
    ),
    fieldTable(pair, { cleaned: false }),
  ];
}
