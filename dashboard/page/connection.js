// Asks the server for its state, and for the user's token if the server wants one.

import { fill, find, show } from "./dom.js";
import { moment } from "./format.js";

/** @import { State } from "./state.js" */

const INTERVAL_MS = 1000;
const TIMEOUT_MS = 4000;

/** @param {(state: State | null) => void} onState Gets null while the token is missing. */
export async function follow(onState) {
  const form = find("sign-in", HTMLFormElement);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", find("token", HTMLInputElement).value.trim());
    form.reset();
  });
  let lastAnswer = Date.now();
  for (;;) {
    const state = await ask().catch(() => undefined);
    show("silence", state === undefined);
    if (state === undefined) {
      const since = moment(lastAnswer / 1000);
      fill("silence", `tapwatch has not answered since ${since} UTC. This page is out of date.`);
    } else {
      lastAnswer = Date.now();
      // On its own turn, so that a fault in drawing cannot end the asking.
      setTimeout(onState, 0, state);
    }
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
  }
}

/** @returns {Promise<State | null>} */
async function ask() {
  const token = sessionStorage.getItem("token");
  const response = await fetch("state.json", {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const needsToken = response.status === 401;
  show("sign-in", needsToken);
  if (needsToken) {
    fill("sign-in-hint", token ? "That token was refused." : "It is in the sensor's token_file.");
    return null;
  }
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}
