// Adds search and filters to a listing. What it shows is decided by the address alone, so that a view can be reloaded,
// shared and gone back to. The rows of its other pages come as scripts, which load from disk too.
(() => {
  const MATCHES_A_PAGE = 500;
  const listing = document.querySelector(".listing");
  const form = listing.querySelector("form");
  const body = listing.querySelector("tbody");
  const ownRows = Array.from(body.rows);
  const count = (number) => number.toLocaleString("en");
  const address = () => new URLSearchParams(location.hash.slice(1));
  let loading;
  let isTyping = false;

  const indexed = (rows) =>
    Array.from(rows, (row) => ({
      row,
      id: row.cells[0].firstChild?.textContent.trim() ?? "",
      tags: (row.dataset.tags || "").split(" ").map((tag) => `${tag}.`),
      text: Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
    }));

  // Each page's rows, or undefined for one that did not load.
  async function loadPages() {
    const pages = new Map([[Number(listing.dataset.page), indexed(ownRows)]]);
    const numbers = Array.from({ length: Number(listing.dataset.pages) }, (_, at) => at + 1);
    window.oloproofRows = (number, markup) => {
      const holder = document.createElement("template");
      holder.innerHTML = markup;
      pages.set(number, indexed(holder.content.children));
    };
    const load = (number) =>
      new Promise((done) => {
        const script = document.createElement("script");
        script.src = listing.dataset.first.replace(/\.html$/, number === 1 ? ".js" : `-${number}.js`);
        script.onload = script.onerror = done;
        document.head.append(script);
      });
    await Promise.all(numbers.filter((number) => !pages.has(number)).map(load));
    return numbers.map((number) => pages.get(number));
  }

  function matching(entries, search, tags) {
    const words = search.toLowerCase().split(/\s+/);
    const hasTag = (entry, tag) => entry.tags.some((own) => own.startsWith(`${tag}.`));
    const closeness = ({ id }) => (id === search) + (id.toLowerCase() === search.toLowerCase());
    return entries
      .filter((entry) => tags.every((tag) => hasTag(entry, tag)) && words.every((word) => entry.text.includes(word)))
      .sort((one, other) => closeness(other) - closeness(one));
  }

  // A link to more cases than the list holds says how many, as `of`.
  function finding(matches, listed, total) {
    if (total > matches) return `${count(total)} match, of which ${count(matches)} are listed.`;
    return `${count(matches)} of the ${count(listed)} listed ${matches === 1 ? "matches" : "match"}.`;
  }

  function draw(rows, notes, page = 1, pages = 1) {
    body.replaceChildren(...rows);
    listing.querySelector("output").textContent = notes.join(" ");
    listing.classList.toggle("filtered", notes.length > 0);
    for (const [relation, target] of [["prev", page - 1], ["next", page + 1]]) {
      const view = address();
      view.set("page", target);
      Object.assign(listing.querySelector(`[rel=${relation}]`), { href: `#${view}`, hidden: target < 1 || target > pages });
    }
  }

  async function update() {
    const [view, hash] = [address(), location.hash];
    const search = (view.get("q") ?? "").trim();
    const tags = Array.from(form.querySelectorAll("select"), (select) => view.get(select.name)).filter(Boolean);
    if (!search && !tags.length) return draw(ownRows, []);
    const loaded = await (loading ??= loadPages());
    if (hash !== location.hash) return;
    const all = loaded.filter(Boolean).flat();
    const matches = matching(all, search, tags);
    const pages = Math.max(Math.ceil(matches.length / MATCHES_A_PAGE), 1);
    const page = Math.min(Math.max(parseInt(view.get("page")) || 1, 1), pages);
    const start = (page - 1) * MATCHES_A_PAGE;
    const rows = matches.slice(start, start + MATCHES_A_PAGE).map((entry) => entry.row);
    const notes = [finding(matches.length, all.length, Number(view.get("of")))];
    if (pages > 1) notes.push(`Showing ${count(start + 1)} to ${count(start + rows.length)}.`);
    if (loaded.includes(undefined)) notes.push("Some pages could not be loaded, and were not searched.");
    draw(rows, notes, page, pages);
  }

  async function followAddress() {
    isTyping = false;
    for (const field of form.elements) field.value = address().get(field.name) ?? "";
    await update();
    const { top } = listing.getBoundingClientRect();
    if (listing.matches(".filtered") && (top < 0 || top > innerHeight / 2)) listing.scrollIntoView();
  }

  form.addEventListener("input", (event) => {
    const view = new URLSearchParams(Array.from(new FormData(form)).filter(([, value]) => value));
    // A word that is typed is one step back, not one for each letter.
    const goesOn = isTyping && event.target.name === "q";
    history[goesOn ? "replaceState" : "pushState"](null, "", `#${view}`);
    isTyping = event.target.name === "q";
    update();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  // Followed, this link would put its anchor in place of the view.
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    Object.assign(document.querySelector("main"), { tabIndex: -1 }).focus();
  });
  // A link to the view that is already shown changes no address.
  addEventListener("click", (event) => event.target.closest("a")?.href === location.href && followAddress());
  addEventListener("hashchange", followAddress);
  form.hidden = false;
  followAddress();
})();
