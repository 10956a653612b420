// Shows the view that the address names, and passes keys on to it.

import { cluster } from "./cluster.js";
import { clusters } from "./clusters.js";
import { decisions } from "./decisions.js";
import { fill } from "./dom.js";
import { links, readOutline, remember, viewOf } from "./frame.js";
import { overview } from "./overview.js";
import { problem } from "./parts.js";
import { review } from "./review.js";
import { rules } from "./rules.js";
import { search } from "./search.js";
import { why } from "./why.js";

const VIEWS = { overview, search, why, review, rules, clusters, cluster, decisions };
const main = document.querySelector("main");
let view = {};

function open() {
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "overview";
  const section = name === "cluster" ? "clusters" : name;
  for (const link of links) link.ariaCurrent = viewOf(link.hash) === section ? "page" : null;
  if (name === wanted) remember(location.hash);
  view = VIEWS[name](Object.fromEntries(new URLSearchParams(query)));
  fill(main, view.element);
  scrollTo(0, 0);
  (view.focus ?? main).focus({ preventScroll: true });
}

function onKey(event) {
  // A key that is held down must not decide pairs that nobody has seen.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const link = links.find((each) => each.ariaKeyShortcuts === event.key);
  const action = link ? () => link.click() : view.keys?.[event.key.toLowerCase()];
  if (event.key === "Escape") main.focus({ preventScroll: true });
  else if (action && !event.target.matches("input, select")) {
    event.preventDefault();
    action(event);
  }
}

/** Nor must Enter, held down on a button. */
function onRepeat(event) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

try {
  await readOutline();
  addEventListener("hashchange", () => {
    open();
    readOutline().catch(() => {}); // The view reports the same failure.
  });
  addEventListener("keydown", onKey);
  addEventListener("keydown", onRepeat);
  open();
} catch (error) {
  fill(main, problem(error));
}
