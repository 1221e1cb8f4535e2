// The marking panel of one sheet. The server checks all of this again.

const items = (form) => [...form.querySelectorAll("[name=item]")];
const points = (form) => Number(form.dataset.points);
const number = (text) => Number(text.trim().replace(",", "."));
const TYPED = ["score", "comment", "reason", "extra_credit"];
const MAX_SHOWN_COMMENTS = 4;

export function addUp(form) {
  const ticked = items(form).filter((item) => item.checked);
  const sum = ticked.reduce((total, item) => total + Number(item.dataset.points), 0);
  form.score.value = ticked.length ? Number(Math.min(Math.max(sum, 0), points(form)).toFixed(4)) : "";
}

export function tick(form, place) {
  items(form)[place]?.click();
}

export function giveAll(form, isFull) {
  for (const item of items(form)) item.checked = isFull && item.dataset.points > 0;
  form.score.value = isFull ? points(form) : 0;
  form.score.dispatchEvent(new Event("input", { bubbles: true }));
}

// Why the form cannot be saved, and the field to mend.
export function fault(form) {
  const { score, extra_credit: extra, reason } = form;
  if (!new FormData(form).has("answer")) return ["No answer is ticked."];
  if ("held" in form.dataset) return ["Keep the earlier mark, or give one anew."];
  const needsScore = !("automatic" in form.dataset || form.comment?.value.trim());
  if (needsScore && !score.value.trim()) return ["Tick an item or type a score."];
  if (!(number(score.value) >= 0 && number(score.value) <= points(form))) {
    return [`The score must be a number between 0 and ${points(form)}.`, score];
  }
  if (!(number(extra.value) >= 0)) return ["Extra credit must be a number, and not negative.", extra];
  const isChanged = [score, extra].some((field) => field.value !== field.defaultValue);
  if (isChanged && "needed" in reason.dataset && !reason.value.trim()) {
    return ["Give a reason for changing this score.", reason];
  }
}

export function restore(form, body) {
  const fields = new URLSearchParams(body);
  for (const item of items(form)) item.checked = fields.getAll("item").includes(item.value);
  for (const name of TYPED) if (form[name]) form[name].value = fields.get(name) ?? "";
  const chosen = fields.getAll("answer").map((answer) => answer.split(":")[0]);
  for (const box of form.querySelectorAll(".member [name=answer]")) {
    box.checked = !fields.has("is_group") || chosen.includes(box.value.split(":")[0]);
  }
  // Ticks that made up the score go by the rubric as it is now.
  if (fields.has("summed")) addUp(form);
  delete form.dataset.held;
  form.querySelector("[data-restored]").hidden = false;
}

export function contents(form) {
  const fields = new URLSearchParams(new FormData(form));
  const ticked = items(form).filter((item) => item.checked);
  const sum = ticked.reduce((total, item) => total + Number(item.dataset.points), 0);
  if (ticked.length && Math.abs(sum - number(form.score.value)) < 1e-6) fields.set("summed", 1);
  return fields;
}

// Those with all the words of the line that is being typed. Choosing one replaces that line.
export function offerComments(form, comments) {
  const list = form.querySelector(".comments");
  if (!list) return;
  const lines = form.comment.value.split("\n");
  const isWhole = comments.some((text) => form.comment.value.endsWith(text));
  const words = isWhole ? [] : lines.pop().toLowerCase().split(/\s+/);
  const offered = comments
    .filter((text) => !form.comment.value.includes(text) && words.every((word) => text.toLowerCase().includes(word)))
    .slice(0, MAX_SHOWN_COMMENTS);
  const key = JSON.stringify([offered, lines]);
  if (list.dataset.offered === key) return;
  list.dataset.offered = key;
  list.replaceChildren(
    ...offered.map((text) => {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: text, title: text });
      button.onclick = () => {
        form.comment.value = [...lines, text].join("\n").trim();
        form.comment.focus();
        form.comment.dispatchEvent(new Event("input", { bubbles: true }));
      };
      return button;
    }),
  );
}
