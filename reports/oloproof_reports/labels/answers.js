"use strict";
// Keeps answers in the browser. Each has a key of its own, so no tab or labeller can overwrite another's.

// A browser may deny storage to a local file, or run out of it. Work then lasts only as long as the tab.
const unstored = new Map();

function storedEntries(prefix) {
  let stored = [];
  try {
    stored = Object.entries(localStorage);
  } catch {
    // There is only what this tab holds.
  }
  return [...new Map([...stored, ...unstored])]
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length), JSON.parse(value)]);
}

function store(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    unstored.delete(key);
  } catch {
    unstored.set(key, JSON.stringify(value));
  }
}

class Labeller {
  static all(pageId) {
    return storedEntries(`oloproof/${pageId}/name/`).map(([, name]) => new Labeller(pageId, name));
  }

  constructor(pageId, name) {
    this.pageId = pageId;
    this.name = name;
    this.key = encodeURIComponent(name.normalize("NFKC").toLowerCase().replace(/\s+/g, " "));
  }

  #path(kind) {
    return `oloproof/${this.pageId}/${kind}/${this.key}/`;
  }

  // By item. It is read afresh, as another tab may have added to it.
  get answers() {
    return new Map(storedEntries(this.#path("answer")));
  }

  get #newest() {
    return [...this.answers.values()].reduce((newest, answer) => Math.max(newest, answer.time), 0);
  }

  answer(item, label) {
    if (this.answers.get(item)?.label === label) return;
    store(this.#path("name"), this.name);
    // Import ranks answers by their times, so these rise even if the clock goes back.
    store(this.#path("answer") + item, { label, time: Math.max(Date.now(), this.#newest + 1) });
  }

  // It changes with every answer. Given a name twice, a browser would quietly save under another.
  get fileName() {
    const name = this.name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 20).replace(/^-|-$/g, "");
    const time = new Date(this.#newest).toISOString().replace(/[-:.Z]/g, "").replace("T", "-");
    return `${["labels", name, time].filter(Boolean).join("-")}.jsonl`;
  }

  get isSaved() {
    return storedEntries(this.#path("saved")).some(([, newest]) => newest === this.#newest);
  }

  markSaved() {
    store(this.#path("saved"), this.#newest);
  }
}
