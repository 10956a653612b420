// Shows the view that the address names, and passes keys on to it.

import { fill } from "./dom.js";
import { counted, problem } from "./parts.js";
import { review } from "./review.js";
import { rules } from "./rules.js";
import { search } from "./search.js";
import { get } from "./server.js";
import { why } from "./why.js";

const VIEWS = { search, why, review, rules };
const main = document.querySelector("main");
const links = [...document.querySelectorAll("nav a")];
let view = {};

function open(outline) {
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "search";
  view = VIEWS[name](outline, Object.fromEntries(new URLSearchParams(query)));
  for (const link of links) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  fill(main, view.element);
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
    action();
  }
}

try {
  const outline = await get("outline");
  document.querySelector("#records").textContent = counted(outline.records, "record");
  addEventListener("hashchange", () => open(outline));
  addEventListener("keydown", onKey);
  open(outline);
} catch (error) {
  fill(main, problem(error));
}
