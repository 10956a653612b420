// Review: one pair at a time, decided by a key.

import { fill, h } from "./dom.js";
import { fieldTable, verdict } from "./pair.js";
import * as parts from "./parts.js";
import { get, post, show } from "./server.js";

const SAID = { same: "Saved as the same", different: "Saved as different", skip: "Skipped" };
const history = []; // outlasts a look at another view

export function review(_outline, { pattern }) {
  const place = h("section.stack", { "aria-label": "Pair" });
  const said = h("div.said", { role: "status" });
  let pair = null;
  let busy = false;

  /** Shows the next pair, or the one with these ids. */
  function load(ids) {
    pair = null;
    const ask = async () => ({
      ...(await get("review", pattern ? { pattern } : {})),
      ...(ids && { pair: await get("why", ids), was_skipped: false }),
    });
    return show(place, ask, (reply) => {
      pair = reply.pair;
      return sheet(reply, pattern);
    });
  }

  /** A key pressed before the next pair is on the screen counts for nothing. */
  const oneAtATime = (action) => async () => {
    if (busy) return;
    busy = true;
    await action().catch((error) => fill(said, parts.problem(error)));
    busy = false;
  };

  async function decide(label) {
    if (!pair) return;
    const ids = { tenant: pair.tenant, left: pair.left, right: pair.right };
    await post("decide", { ...ids, label });
    history.push(ids);
    await load();
    fill(said, `${SAID[label]}: ${ids.left} and ${ids.right}`);
  }

  async function undo() {
    const ids = history.at(-1);
    if (ids) {
      await post("decide", { ...ids, label: "undo" });
      await load(history.pop());
    }
    fill(said, ids ? `Taken back: ${ids.left} and ${ids.right}` : "Nothing to undo");
  }

  const actions = [
    ["s", "Same", oneAtATime(() => decide("same"))],
    ["d", "Different", oneAtATime(() => decide("different"))],
    ["k", "Skip", oneAtATime(() => decide("skip"))],
    ["u", "Undo", oneAtATime(undo)],
  ];
  const buttons = actions.map(([key, name, onclick]) =>
    h(
      "button",
      { onclick, "aria-keyshortcuts": key },
      name,
      h("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
    ),
  );
  load();
  return {
    element: h("div.stack", h("div.row.actions", buttons, said), place),
    keys: Object.fromEntries(actions.map(([key, , action]) => [key, action])),
  };
}

function sheet({ pair, was_skipped, pairs, decisions, file }, pattern) {
  const scope = pattern
    ? `${parts.counted(pairs, "pair")} of pattern ${pattern}`
    : parts.counted(pairs, "suspect pair");
  const tally = h("p.quiet", `${scope} in all · ${parts.counted(decisions, "decision")} in ${file}`);
  if (!pair) {
    const cause = pairs
      ? "Each of these pairs is decided, or follows from other decisions."
      : "The rules give no such pair.";
    return [parts.empty("Nothing left to review", cause), tally];
  }
  return [
    was_skipped && parts.notice("Only skipped pairs are left", "This is the one that you put off first."),
    verdict(
      pair,
      pair.tenant && h("span.tag", `Tenant ${pair.tenant}`),
      h("a", { href: parts.whyAddress(pair) }, "See why"),
    ),
    fieldTable(pair, { cleaned: false }),
    tally,
  ];
}
