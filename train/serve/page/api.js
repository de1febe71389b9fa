// Asks the service, and asks the user for its token when it wants one.

import { byId } from "./dom.js";

const TOKEN = "homeworth-token";
let asking = null;

export class Refusal extends Error {
  constructor(status, { message, column }) {
    super(message);
    this.status = status;
    this.column = column;
  }
}

function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("access");
    byId("access-why").textContent = sessionStorage.getItem(TOKEN)
      ? "That token was not accepted. Try again."
      : "Whoever runs it can give you that. It is kept until you close this tab.";
    dialog.onclose = () => {
      sessionStorage.setItem(TOKEN, byId("token").value.replace(/[^!-~]/g, ""));
      byId("token").value = "";
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

async function send(path, body) {
  const headers = { "Content-Type": "application/json" };
  const token = sessionStorage.getItem(TOKEN);
  if (token) headers.Authorization = `Bearer ${token}`;
  const answer = await fetch(path, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) }).catch(() => {
    throw new Refusal(0, { message: "The service does not answer. Check that it is running." });
  });
  if (answer.status === 401) {
    await askForToken();
    return send(path, body);
  }
  if (!answer.ok) {
    const told = await answer.json().catch(() => null);
    throw new Refusal(answer.status, told?.error ?? { message: `The service answered with status ${answer.status}.` });
  }
  return answer;
}

export const get = async (path, query = {}) => (await send(`${path}?${new URLSearchParams(query)}`)).json();
export const post = async (path, body) => (await send(path, body)).json();
export const postForText = async (path, body) => (await send(path, body)).text();

/** Wraps `work` so that it runs once calls pause, never twice at once, and always after the last call. */
export function whenSettled(milliseconds, work) {
  let calls = 0;
  let last = Promise.resolve();
  return () => {
    const call = ++calls;
    const isLatest = () => call === calls;
    const run = () => isLatest() && work(isLatest);
    setTimeout(() => (last = last.then(run).catch(reportError)), milliseconds);
  };
}
