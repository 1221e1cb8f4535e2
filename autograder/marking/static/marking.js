// The marking screen. The next sheet is fetched ahead and a save is sent behind, so no key waits.

import * as panel from "./form.js";
import * as outbox from "./outbox.js";
import { rotate } from "./pictures.js";

const HOLD_MILLISECONDS = 4000;
const [main, dialog, status] = ["sheet", "notebook", "status"].map((id) => document.getElementById(id));
const address = main.dataset.address;
const options = new URLSearchParams(location.search);
const modes = ["review", "regrade"].filter((mode) => options.has(mode)).map((mode) => [mode, 1]);
const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
const folds = new Map(); // Whether the marker left the question and the model answer open.
const visited = [];
const batches = [];
let current = null; // The server's reply for the sheet on the screen.
let ahead = null; // The same for the next one.
let comments = [];
let isMoving = false;
let turn = Promise.resolve();

const form = () => main.querySelector("form");

// Requests that take or free answers go one at a time, so that each lists all that this tab has.
function inTurn(task) {
  const done = turn.then(task);
  turn = done.catch(() => {});
  return done;
}

async function ask(what, fields = {}) {
  const saving = outbox.entries().filter(({ state }) => state === "sending");
  const held = [current, ahead, ...saving].flatMap((sheet) => sheet?.ids ?? []).map((id) => ["held", id]);
  const reply = await outbox.post(`${address}/${what}`, [["tab", tab], ...modes, ...held, ...Object.entries(fields)]);
  showNews(reply);
  return reply;
}

function showNews({ marked, total, comments: latest }) {
  Object.assign(document.querySelector("progress"), { max: total, value: marked });
  document.getElementById("progress").textContent = `${marked} of ${total} marked`;
  comments = latest;
  if (form()) panel.offerComments(form(), comments);
}

function show(sheet) {
  for (const fold of main.querySelectorAll("[data-fold]")) folds.set(fold.dataset.fold, fold.open);
  current = sheet;
  main.innerHTML = sheet.html;
  for (const fold of main.querySelectorAll("[data-fold]")) fold.open = folds.get(fold.dataset.fold) ?? true;
  scrollTo(0, 0);
  history.replaceState(null, "", page());
  if (!sheet.id) return;
  const draft = outbox.entryFor(sheet.id);
  if (draft) panel.restore(form(), draft.body);
  if (draft?.state === "refused") outbox.keep({ ...draft, state: "draft", error: "" });
  panel.offerComments(form(), comments);
  fetchAhead().catch(() => {}); // It is tried again when it is needed.
}

function page() {
  const where = current.id ? [["answer", current.id], ...(form().querySelector(".member") ? [["group", 1]] : [])] : [];
  return `${address}?${new URLSearchParams([...modes, ...where])}`;
}

function fetchAhead() {
  return inTurn(async () => {
    if (!ahead && !options.has("regrade")) ahead = await ask("next", { after: current?.id ?? "" });
    main.toggleAttribute("data-ready", true);
  });
}

// Keys are ignored while the screen changes, since they were meant for what it showed.
async function move(task) {
  isMoving = true;
  try {
    await task();
  } catch (error) {
    status.textContent = error.message;
  } finally {
    isMoving = false;
  }
}

async function advance() {
  if (!ahead?.id) {
    await outbox.flush();
    ahead = ahead?.id ? ahead : null;
    await fetchAhead();
  }
  if (current?.id) visited.push(current.id);
  const sheet = ahead;
  ahead = null;
  main.removeAttribute("data-ready");
  show(sheet);
}

async function open(id, fields = {}) {
  await outbox.flush();
  const seen = outbox.entryFor(id)?.stamp ?? "";
  await inTurn(async () => {
    ahead = null;
    show(await ask("open", { id, seen, ...fields }));
  });
}

function remember(state, action = "save") {
  const body = `${panel.contents(form())}&do=${action}`;
  const { id, ids, stamp } = current;
  outbox.keep({ id, ids, stamp, state, body, address: `${address}/save`, page: page(), label: form().dataset.label });
}

async function save(action = "save") {
  const [message, field] = (action === "save" && panel.fault(form())) || [];
  Object.assign(form().querySelector("[data-error]"), { hidden: !message, textContent: message ?? "" });
  if (message) {
    field?.closest("details")?.setAttribute("open", "");
    return field?.focus();
  }
  remember("sending", action);
  status.textContent = "";
  const sent = outbox.flush();
  if (!options.has("regrade")) return action === "withdraw" ? open(current.id) : advance();
  await sent;
  const left = outbox.entryFor(current.id);
  if (!left) location.assign(form().dataset.student);
}

async function undo() {
  await outbox.flush();
  if (!batches.length) throw new Error("Nothing was saved on this screen. The history has earlier changes.");
  const { answers } = await outbox.post(`/history/${batches.at(-1)}/undo`, {});
  batches.pop();
  if (!answers.length) return undo(); // That save changed nothing.
  await open(answers[0]);
  status.textContent = "Undone.";
}

async function showNotebook() {
  const response = await fetch(form().dataset.notebook);
  if (!response.ok) throw new Error("The notebook could not be fetched.");
  dialog.innerHTML = await response.text();
  dialog.showModal();
  dialog.querySelector(".here")?.scrollIntoView();
}

const anywhere = {
  ArrowLeft: () => visited.length && move(() => open(visited.pop())),
  u: () => move(undo),
};
const onSheet = {
  ...Object.fromEntries([..."123456789"].map((key) => [key, () => panel.tick(form(), key - 1)])),
  0: () => panel.giveAll(form(), false),
  f: () => panel.giveAll(form(), true),
  s: () => (form().score.focus(), form().score.select()),
  c: () => form().comment?.focus(),
  g: () => move(() => open(current.id, { group: 1 })),
  k: () => main.querySelector("[data-do=keep]") && move(() => save("keep")),
  n: () => move(showNotebook),
  r: rotate,
  Enter: () => move(save),
  ArrowRight: () => options.has("regrade") || move(advance),
};
const atEnd = { Enter: () => main.querySelector("a[data-key]")?.click() };
const inNotebook = { n: () => dialog.close(), r: rotate };
const actionFor = (key) => (dialog.open ? inNotebook : { ...anywhere, ...(form() ? onSheet : atEnd) })[key];

addEventListener("keydown", (event) => {
  const { target, code } = event;
  const key = /^Digit\d$/.test(code) ? code.at(-1) : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.isComposing) return;
  if (target.matches("textarea, input:not([type=checkbox])")) {
    if (key === "Escape") target.blur();
    if (key !== "Enter" || (target.matches("textarea") && !hasModifier)) return;
  } else if (hasModifier || (key === "Enter" && target.matches(":is(a, button, summary):not(dialog *)"))) return;
  const action = actionFor(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat && !isMoving) action();
});

addEventListener("click", (event) => {
  const button = event.target.closest("button, summary");
  if (!button || isMoving) return;
  if (event.detail) button.blur(); // Or Enter would press it again, in place of saving.
  if (button.dataset.key) actionFor(button.dataset.key)?.();
  if (button.dataset.do) move(() => save(button.dataset.do));
  if ("discard" in button.dataset) {
    outbox.forget(current.id);
    move(() => open(current.id));
  }
});

main.addEventListener("submit", (event) => event.preventDefault());
main.addEventListener("input", ({ target }) => {
  delete form().dataset.held; // One Enter too many must not pass an old mark for new work.
  if (target.name === "item") panel.addUp(form());
  panel.offerComments(form(), comments);
  form().querySelector("[data-error]").hidden = true;
  remember("draft");
});

addEventListener("saved", ({ detail: { entry, reply } }) => {
  if (entry.address !== `${address}/save`) return;
  batches.push(reply.batch);
  status.textContent = `Saved: ${entry.label}.`;
  showNews(reply);
});

addEventListener("pagehide", () => navigator.sendBeacon(`${address}/hold`, new URLSearchParams({ tab })));

async function keepHold() {
  const { taken, stamp } = await ask("hold", { ahead: ahead?.id ?? "" });
  if (ahead && (!ahead.id || ahead.stamp !== stamp || ahead.id in taken)) ahead = null;
  const notice = main.querySelector("[data-holder]");
  if (notice) {
    notice.hidden = !taken[current.id];
    notice.firstChild.textContent = taken[current.id] ?? "";
  }
}

async function stayInTouch() {
  if (!isMoving && !(options.has("review") && !current?.id)) {
    await inTurn(keepHold).then(fetchAhead).catch(() => {});
    if (!current?.id && ahead?.id && !isMoving) await move(advance);
  }
  setTimeout(stayInTouch, HOLD_MILLISECONDS);
}

await move(() => (options.has("answer") ? open(options.get("answer"), options.has("group") ? { group: 1 } : {}) : advance()));
setTimeout(stayInTouch, HOLD_MILLISECONDS);
