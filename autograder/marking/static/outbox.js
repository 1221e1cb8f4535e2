// What a marker typed stays in the browser's storage until the server has said that it is saved.
// An entry's state is "draft", "sending" (tried until it gets through) or "refused".

const { marker, assignment } = document.body.dataset;
const prefix = `latent/${assignment}/${marker}/`;
const RETRY_MILLISECONDS = 3000;
let queue = Promise.resolve();

export const entryFor = (id) => JSON.parse(localStorage.getItem(prefix + id));

export const entries = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix))
    .map((key) => entryFor(key.slice(prefix.length)))
    .filter(Boolean);

export function keep(entry) {
  localStorage.setItem(prefix + entry.id, JSON.stringify(entry));
  showFailures();
}

export function forget(id) {
  localStorage.removeItem(prefix + id);
  showFailures();
}

export async function post(address, body) {
  let response;
  try {
    const headers = { Accept: "application/json" };
    const signal = AbortSignal.timeout(30000);
    response = await fetch(address, { method: "POST", headers, body: new URLSearchParams(body), signal });
  } catch {
    throw new Error("The app does not answer. Is `latent mark` running?");
  }
  const reply = await response.json().catch(() => ({ error: `The server said ${response.status}.` }));
  if (reply.error) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

// Resolves once every waiting save has been tried.
export function flush() {
  queue = queue.then(async () => {
    for (const entry of entries().filter(({ state }) => state === "sending")) await send(entry);
  });
  return queue;
}

async function send(entry) {
  const isUnchanged = () => entryFor(entry.id)?.body === entry.body;
  try {
    const reply = await post(entry.address, entry.body);
    if (isUnchanged()) forget(entry.id);
    dispatchEvent(new CustomEvent("saved", { detail: { entry, reply } }));
  } catch (error) {
    const state = [409, 413, 422].includes(error.status) ? "refused" : "sending";
    if (isUnchanged()) keep({ ...entry, state, error: error.message });
  }
}

function showFailures() {
  const notices = entries().filter(({ error }) => error).map((entry) => {
    const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
    const title = Object.assign(document.createElement("b"), { textContent: `Not saved: ${entry.label}.` });
    notice.append(title, ` ${entry.error} What you typed is kept. `);
    const link = Object.assign(document.createElement("a"), { href: entry.page, textContent: "Look again" });
    const discard = Object.assign(document.createElement("button"), { textContent: "Discard it" });
    discard.onclick = () => forget(entry.id);
    notice.append(...(entry.state === "refused" ? [link, " ", discard] : ["Trying again…"]));
    return notice;
  });
  const outbox = document.getElementById("outbox");
  if (outbox.textContent !== notices.map((notice) => notice.textContent).join("")) outbox.replaceChildren(...notices);
}

addEventListener("storage", showFailures);
addEventListener("beforeunload", (event) => {
  if (entries().some(({ state }) => state === "sending")) event.preventDefault();
});
setInterval(flush, RETRY_MILLISECONDS);
showFailures();
flush();
