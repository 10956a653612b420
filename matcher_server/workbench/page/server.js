// Asks the server, and shows the wait or the failure in place of an answer.

import { fill, h } from "./dom.js";
import { notice, problem } from "./parts.js";

const POLL_MS = 400;
const newest = new WeakMap();

export const get = (name, query = {}) => request(`${name}?${new URLSearchParams(query)}`);

export const post = (name, body) =>
  request(name, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

async function request(path, options) {
  const response = await fetch(`workbench/${path}`, options).catch(() => {
    throw new Error("the server does not answer; is it still running?");
  });
  const reply = await response.json().catch(() => {
    throw new Error(`the server failed with status ${response.status}; its log says where`);
  });
  if (reply.error) throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
  return reply;
}

/** Fills `place` with `render(await ask())`, unless something newer has been asked for it meanwhile. */
export async function show(place, ask, render) {
  const turn = Symbol();
  const isWanted = () => newest.get(place) === turn;
  newest.set(place, turn);
  try {
    let reply = await ask();
    while (reply?.status === "unfinished" && isWanted() && place.isConnected) {
      fill(place, waiting(reply));
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      reply = await ask();
    }
    if (isWanted() && reply?.status !== "unfinished") fill(place, render(reply));
  } catch (error) {
    const tooLittle = error.code === "insufficient_input";
    if (isWanted())
      fill(place, tooLittle ? notice("Too little to search on", error.message) : problem(error));
  }
}

const waiting = ({ step, share }) =>
  h(
    "div.empty",
    h("h2", `${step}…`),
    h("progress", { value: share || null, "aria-label": step }),
    h("p", "All pairs are compared once, in the background. Search and Why work meanwhile."),
  );
