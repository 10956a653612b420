// What a steward does, one step at a time, and the undoing of this tab's steps.

import { fill, h } from "./dom.js";
import { outline } from "./frame.js";
import * as parts from "./parts.js";
import { post } from "./server.js";

const SAID = { same: "Saved as the same", different: "Saved as different", none: "Taken back" };
const steps = []; // outlasts a look at another view

export const user = () => localStorage.getItem("user") || outline.user;
export const setUser = (name) => localStorage.setItem("user", name.trim());

/** `reload` shows the view again after a step; after an undo, it is given the pair that was undone. */
export function acting(reload) {
  const said = h("div.said", { role: "status" });
  let isBusy = false;

  /** Makes a listener of `step`, which gives the words to say and perhaps a pair to go back to. */
  const act = (step) => async (event) => {
    // The second click of a double-click, or a key before the view has changed, is for something unseen.
    if (isBusy || event.detail > 1) return;
    isBusy = true;
    const { words, pair } = await step().catch((error) => ({ words: parts.problem(error) }));
    if (words && said.isConnected) {
      await reload(pair);
      fill(said, words);
    }
    isBusy = false;
  };

  /** Sends what changes decisions. One that somebody else had made already is not ours to undo. */
  async function write(name, body, words, pair = undefined) {
    const { step } = await post(name, { ...body, by: user() });
    steps.push({ words, pair, undo: step.entries > 0 && (() => post("undo", { ...step, by: user() })) });
    return { words: step.entries ? words : `${words}, as it was already` };
  }

  function decide(pair, decision, seen, reason = "") {
    const ids = parts.idsOf(pair);
    const words = `${SAID[decision]}: ${ids.left} and ${ids.right}`;
    return write("decide", { ...ids, decision, seen, reason }, words, ids);
  }

  async function skip(pair) {
    const ids = parts.idsOf(pair);
    const words = `Skipped: ${ids.left} and ${ids.right}`;
    await post("skip", { ...ids, skipped: true });
    steps.push({ words, pair: ids, undo: () => post("skip", { ...ids, skipped: false }) });
    return { words };
  }

  const undo = act(async () => {
    const step = steps.pop();
    if (!step) return { words: "Nothing to undo" };
    if (!step.undo) return { words: `Not undone, since it was so already. ${step.words}`, pair: step.pair };
    await step.undo();
    return { words: `Undone. ${step.words}`, pair: step.pair };
  });

  return { said, act, write, decide, skip, undo };
}

/** The toolbar's Same and Different, for the pair that `shown` gives, if any. */
export function pairChoices({ act, decide }, shown, reason = () => "") {
  const choose = (decision) =>
    act(async () => {
      const pair = shown();
      return pair ? decide(pair, decision, pair.decision?.position, reason()) : {};
    });
  return [
    ["s", "Same", choose("same")],
    ["d", "Different", choose("different")],
  ];
}

/** A row of buttons, each given as its key, its name and its listener; and the keys for the view. */
export function toolbar({ said, undo }, actions = [], ...more) {
  const all = [...actions, ["u", "Undo", undo]];
  const buttons = all.map(([key, name, onclick]) =>
    h(
      "button",
      { onclick, "aria-keyshortcuts": key },
      name,
      h("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
    ),
  );
  return {
    bar: h("div.row.actions", buttons, more, said),
    keys: Object.fromEntries(all.map(([key, , action]) => [key, action])),
  };
}
