// Asks the server, says when it is slow or gone, and goes on when it is back.

import { fill, h } from "./dom.js";
import { notice, problem } from "./parts.js";

const POLL_MS = 300;
const SLOW_MS = 2000;
const RETRY_MS = 700;
const stalled = new Map(); // each request that is overdue, with whether the server is gone
const showing = new WeakMap();
let edition = ""; // of the data that is on the screen

/** A name by which the server knows a tab or a download again. */
export const newToken = () => Math.random().toString(36).slice(2);

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const get = (name, query = {}, signal = undefined) =>
  request(`${name}?${new URLSearchParams(query)}`, { signal });

/** The server refuses it if the data is no longer what the view shows. Sending one twice does no harm. */
export const post = (name, body) =>
  request(`${name}?${new URLSearchParams(edition && { edition })}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

async function request(path, options) {
  const turn = Symbol();
  const timer = setTimeout(() => stalled.has(turn) || report(turn, false), SLOW_MS);
  try {
    for (;;) {
      const response = await fetch(`workbench/${path}`, options).catch(() => null);
      const text = await response?.text().catch(() => undefined);
      options.signal?.throwIfAborted();
      if (text !== undefined) return understood(text, response.status);
      report(turn, true);
      await pause(RETRY_MS);
    }
  } finally {
    clearTimeout(timer);
    report(turn, undefined);
  }
}

function understood(text, status) {
  if (!text.startsWith("{")) throw new Error(`the server failed with status ${status}; its log says where`);
  const reply = JSON.parse(text);
  if (reply.error) throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
  say("#troubles", reply.troubles, "A file cannot be used");
  return reply;
}

function report(turn, isGone) {
  if (isGone === undefined) stalled.delete(turn);
  else stalled.set(turn, isGone);
  if ([...stalled.values()].includes(true))
    say(
      "#connection",
      ["Start it with the same command, and this page goes on."],
      "The server does not answer",
    );
  else say("#connection", stalled.size ? ["It is busy, or hangs."] : [], "Waiting for the server");
}

/** Leaves the place alone unless the words change, so that a screen reader says them once. */
function say(selector, texts, title) {
  const place = document.querySelector(selector);
  const notices = texts.map((text) => notice(title, text));
  if (place.textContent !== notices.map((each) => each.textContent).join("")) fill(place, notices);
}

/** Asks until the work behind the answer is done. */
export async function finished(name, query, onProgress, signal = undefined) {
  for (;;) {
    const reply = await get(name, query, signal);
    if (reply.status !== "unfinished") return reply;
    onProgress(reply);
    await pause(POLL_MS);
  }
}

/**
 * Fills `place` with `render(answer)`, unless something newer is asked for it or the view is left.
 * An answer that is not final is replaced once it is. Without a `name`, there is nothing to ask.
 */
export async function show(place, name, query, render) {
  showing.get(place)?.abort();
  const asking = new AbortController();
  const { signal } = asking;
  showing.set(place, asking);
  addEventListener("hashchange", () => asking.abort(), { signal });
  const ask = () => finished(name, query, (progress) => replace(place, waiting(progress)), signal);
  const failed = (error) => signal.aborted || replace(place, failure(error));

  function draw(reply) {
    edition = reply?.edition ?? edition;
    replace(place, render(reply));
  }

  async function follow(reply) {
    while (reply?.is_final === false) {
      await pause(POLL_MS);
      const next = await ask();
      if (JSON.stringify(next) !== JSON.stringify(reply)) draw(next);
      reply = next;
    }
  }

  try {
    const reply = name ? await ask() : null;
    draw(reply);
    follow(reply).catch(failed);
  } catch (error) {
    failed(error);
  }
}

/** The keyboard stays on the control of the same `data-key`, or else at least in this place. */
function replace(place, content) {
  const focused = place.contains(document.activeElement) && document.activeElement;
  fill(place, content);
  if (!focused) return;
  place.tabIndex = -1;
  const same = [...place.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === focused.dataset.key,
  );
  (same ?? place).focus({ preventScroll: true });
}

const failure = (error) =>
  error.code === "insufficient_input" ? notice("Too little to search on", error.message) : problem(error);

const waiting = ({ step, share }) =>
  h(
    "div.empty",
    h("h2", `${step}…`),
    h("progress", { value: share || null, "aria-label": step }),
    h("p", "This runs in the background. Search and Why work meanwhile."),
  );
