"use strict";
const byId = (id) => document.getElementById(id);
const { id: pageId, items, images } = JSON.parse(byId("data").textContent);
const storageKey = `oloproof-labels-${pageId}`;
const fileName = `labels-${pageId}.jsonl`;
const keys = { y: "yes", n: "no", u: "unsure" };

const work = { name: "", answers: {}, saved: true, ...restored() };
let position = Math.max(items.findIndex((item) => !(item.item in work.answers)), 0);

// A browser may deny storage to a local file. Work then lasts only as long as the tab.
function restored() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null;
  }
}

function keep() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(work));
  } catch {
    addEventListener("beforeunload", warnIfUnsaved);
  }
}

function warnIfUnsaved(event) {
  if (!work.saved) event.preventDefault();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function figure(exhibit) {
  const body = exhibit.parts
    ? element("div", { dir: "auto" }, ...exhibit.parts.map(([marked, text]) => (marked ? element("mark", {}, text) : text)))
    : element("img", { src: images[exhibit.image], alt: exhibit.title });
  body.onload = () => body.classList.toggle("enlarged", body.naturalWidth * 2 < body.width);
  return element("figure", {}, element("figcaption", {}, exhibit.title), body);
}

function status() {
  const done = Object.keys(work.answers).length;
  if (done && work.saved) return `Saved ${done} of ${items.length}. Next: oloproof labels import ${fileName}`;
  if (done === items.length) return `All ${done} are labelled. Press S to save them.`;
  return `${done} of ${items.length} labelled. Choose Unsure rather than skip a hard one.`;
}

function show() {
  const item = items[position];
  const given = work.answers[item.item];
  byId("place").textContent = `${position + 1} of ${items.length} · ${item.subject} · case ${item.case}`;
  byId("question").textContent = item.question;
  byId("guidance").textContent = item.guidance;
  byId("sides").replaceChildren(...item.sides.map(figure));
  byId("context").replaceChildren(...item.context.map(figure));
  document.querySelector("main").scrollTop = 0;
  for (const button of document.querySelectorAll("[data-answer]")) {
    button.hidden = Boolean(item.scale) && button.dataset.answer !== "unsure";
    button.setAttribute("aria-pressed", given === button.dataset.answer);
  }
  byId("scoring").hidden = !item.scale;
  if (item.scale) {
    Object.assign(byId("score"), { min: item.scale[0], max: item.scale[1], value: typeof given === "number" ? given : "" });
    byId("score").focus();
  }
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === items.length - 1 && !item.scale;
  Object.assign(byId("progress"), { max: items.length, value: Object.keys(work.answers).length });
  byId("status").textContent = status();
}

function move(step) {
  position = Math.min(Math.max(position + step, 0), items.length - 1);
  show();
}

function answer(label) {
  work.answers[items[position].item] = label;
  work.saved = false;
  keep();
  move(1);
}

function save() {
  const labelled = items.filter((item) => item.item in work.answers);
  if (!labelled.length) return;
  if (!work.name) {
    byId("status").textContent = "Type your name and press Enter, then save. Reports say who made the labels.";
    byId("name").focus();
    return;
  }
  const lines = labelled.map(({ item, subject, case: id }) => {
    return JSON.stringify({ item, label: work.answers[item], labelled_by: work.name, subject, case: id }) + "\n";
  });
  element("a", { href: URL.createObjectURL(new Blob(lines, { type: "application/jsonl" })), download: fileName }).click();
  work.saved = true;
  keep();
  byId("status").textContent = status();
}

function act(key) {
  const item = items[position];
  if (key === "arrowleft" || key === "arrowright") move(key === "arrowleft" ? -1 : 1);
  else if (key === "s") save();
  else if (key === "u" || (key in keys && !item.scale)) answer(keys[key]);
  else if (key === "enter" && document.activeElement === byId("score")) {
    if (byId("score").reportValidity()) answer(byId("score").valueAsNumber);
  } else return false;
  return true;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("name")) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.target.blur();
    show();
  } else if (event.repeat && event.key.toLowerCase() in keys) {
    // A held key must not label pairs that no one has looked at.
    event.preventDefault();
  } else if (act(event.key.toLowerCase())) {
    event.preventDefault();
  }
});
byId("name").value = work.name;
byId("name").oninput = (event) => {
  work.name = event.target.value.trim();
  keep();
};
// Without this, a score could not be entered on a screen that has no Enter key.
byId("next").onclick = () => {
  const score = byId("score");
  if (items[position].scale && score.checkValidity()) answer(score.valueAsNumber);
  else move(1);
};
byId("previous").onclick = () => move(-1);
byId("save").onclick = save;
for (const button of document.querySelectorAll("[data-answer]")) button.onclick = () => answer(button.dataset.answer);
show();
