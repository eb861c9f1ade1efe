const byId = (id) => document.getElementById(id);
const { id: pageId, items, images } = JSON.parse(byId("data").textContent);
const keys = { y: "yes", n: "no", u: "unsure" };
const DOUBLE_TAP_MS = 300;

let labeller = null;
let position = 0;
let lastTap = -Infinity;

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

function showProgress() {
  const done = labeller.answers.size;
  Object.assign(byId("progress"), { max: items.length, value: done });
  let status = `${done} of ${items.length} labelled. Choose Unsure rather than skip a hard one.`;
  if (done === items.length) status = `All ${done} are labelled. Press S to save them.`;
  if (labeller.isSaved) status = `Saved ${done} of ${items.length}. Next: oloproof labels import ${labeller.fileName}`;
  byId("status").textContent = status;
}

function show() {
  const item = items[position];
  const given = labeller.answers.get(item.item)?.label;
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
    const score = typeof given === "number" ? String(given) : "";
    Object.assign(byId("score"), { min: item.scale[0], max: item.scale[1], defaultValue: score, value: score });
    byId("score").focus();
  }
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === items.length - 1 && !item.scale;
  showProgress();
}

// The name is kept in the tab's history, so that a reload goes on and a new tab asks who is there.
function switchTo(name) {
  labeller = name ? new Labeller(pageId, name) : null;
  history.replaceState(name, "");
  byId("welcome").hidden = Boolean(labeller);
  for (const part of document.querySelectorAll(".work")) part.hidden = !labeller;
  if (!labeller) return welcome();
  const answers = labeller.answers;
  position = Math.max(items.findIndex((item) => !answers.has(item.item)), 0);
  byId("who").textContent = name;
  byId("name").blur();
  show();
}

function welcome() {
  const offer = (known) => {
    const label = `Go on as ${known.name}: ${known.answers.size} of ${items.length}${known.isSaved ? "" : ", not saved"}`;
    return element("button", { type: "button", onclick: () => switchTo(known.name) }, label);
  };
  byId("known").replaceChildren(...Labeller.all(pageId).map(offer));
  byId("name").value = "";
  byId("name").focus();
}

// Whether the item may be left: a score that was typed is kept, and one that is out of range must be mended.
function keepScore() {
  const score = byId("score");
  const isTyped = score.validity.badInput || (score.value !== "" && score.value !== score.defaultValue);
  if (!labeller || !items[position].scale || !isTyped) return true;
  if (!score.reportValidity()) return false;
  labeller.answer(items[position].item, score.valueAsNumber);
  score.defaultValue = score.value;
  return true;
}

function step(by) {
  position = Math.min(Math.max(position + by, 0), items.length - 1);
  show();
}

function move(by) {
  if (keepScore()) step(by);
}

function answer(label) {
  labeller.answer(items[position].item, label);
  step(1);
}

function save() {
  if (!keepScore()) return;
  const answers = labeller.answers;
  const lines = items.filter(({ item }) => answers.has(item)).map(({ item, subject, case: id }) => {
    const { label, time } = answers.get(item);
    return JSON.stringify({ item, label, labelled_by: labeller.name, answered_ms: time, subject, case: id }) + "\n";
  });
  if (!lines.length) return;
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: labeller.fileName }).click();
  labeller.markSaved();
  showProgress();
}

function act(key) {
  if (key === "arrowleft" || key === "arrowright") move(key === "arrowleft" ? -1 : 1);
  else if (key === "s") save();
  else if (key in keys) {
    // Yes and no are not scores, and Firefox would type them into the field.
    if (key === "u" || !items[position].scale) answer(keys[key]);
  } else if (key === "enter" && document.activeElement === byId("score")) {
    if (byId("score").reportValidity()) move(1);
  } else return false;
  return true;
}

addEventListener("keydown", (event) => {
  if (!labeller || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  // A held key must not label items that no one has looked at. Enter also presses the button that has the focus.
  const isHeld = event.repeat && (key in keys || key === "enter" || key === "s");
  if (isHeld || act(key)) event.preventDefault();
});
for (const button of document.querySelectorAll("[data-answer]")) {
  button.onclick = (event) => {
    // `detail` counts a mouse's clicks, and is 0 for a key. Not every touch screen counts taps.
    const isSecond = event.detail > 1 || (event.detail === 1 && event.timeStamp - lastTap < DOUBLE_TAP_MS);
    if (event.detail) lastTap = event.timeStamp;
    if (!isSecond) answer(button.dataset.answer);
  };
}
byId("previous").onclick = () => move(-1);
byId("next").onclick = () => move(1);
byId("save").onclick = save;
byId("leave").onclick = () => keepScore() && switchTo(null);
byId("welcome").onsubmit = (event) => {
  event.preventDefault();
  switchTo(byId("name").value.trim());
};
addEventListener("storage", () => labeller && showProgress());
addEventListener("pagehide", keepScore);
addEventListener("beforeunload", (event) => {
  keepScore();
  if (unstored.size && Labeller.all(pageId).some((each) => !each.isSaved)) event.preventDefault();
});
// Asked for storage before it has registered the page, Chromium quietly gives a copy that is empty and never kept.
requestAnimationFrame(() => requestAnimationFrame(() => switchTo(history.state)));
