// Adds search and filters to a listing. The rows of its other pages come as scripts, which load from disk too.
(() => {
  const MOST_SHOWN = 1000;
  const indexed = (rows) =>
    Array.from(rows, (row) => ({
      row,
      tags: (row.dataset.tags || "").split(" "),
      text: Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
    }));

  for (const listing of document.querySelectorAll(".listing")) {
    const form = listing.querySelector("form");
    const body = listing.querySelector("tbody");
    const own = Number(listing.dataset.page);
    const ownRows = Array.from(body.rows);
    const pages = new Map();
    let loading;

    const loadOthers = () => {
      pages.set(own, indexed(ownRows));
      const numbers = Array.from({ length: Number(listing.dataset.pages) }, (_, at) => at + 1);
      if (numbers.length > 1) {
        window.oloproofRows = (number, markup) => {
          const holder = document.createElement("template");
          holder.innerHTML = markup;
          pages.set(number, indexed(holder.content.children));
        };
      }
      const loads = numbers.filter((number) => number !== own).map(
        (number) =>
          new Promise((done) => {
            const script = document.createElement("script");
            script.src = listing.dataset.first.replace(/\.html$/, number === 1 ? ".js" : `-${number}.js`);
            script.onload = script.onerror = done;
            document.head.append(script);
          }),
      );
      return Promise.all(loads).then(() => numbers.map((number) => pages.get(number)));
    };

    const update = async () => {
      const loaded = await (loading ??= loadOthers());
      const words = form.querySelector("input").value.toLowerCase().split(/\s+/).filter(Boolean);
      const tags = Array.from(form.querySelectorAll("select"), (select) => select.value).filter(Boolean);
      const filtered = words.length + tags.length > 0;
      const all = loaded.filter(Boolean).flat();
      const matches = all.filter(
        (entry) => tags.every((tag) => entry.tags.includes(tag)) && words.every((word) => entry.text.includes(word)),
      );
      const rows = document.createDocumentFragment();
      for (const row of filtered ? matches.slice(0, MOST_SHOWN).map((entry) => entry.row) : ownRows) rows.append(row);
      body.replaceChildren(rows);

      const count = (number) => number.toLocaleString("en");
      const notes = [`${count(matches.length)} of the ${count(all.length)} listed ${matches.length === 1 ? "matches" : "match"}.`];
      if (matches.length > MOST_SHOWN) notes.push(`These are the first ${count(MOST_SHOWN)}.`);
      if (loaded.includes(undefined)) notes.push("Some pages could not be loaded, and were not searched.");
      listing.querySelector("output").textContent = filtered ? notes.join(" ") : "";
      listing.querySelector("output + span").hidden = filtered;
      listing.classList.toggle("filtered", filtered);
    };

    form.addEventListener("input", update);
    form.addEventListener("submit", (event) => event.preventDefault());
    form.hidden = false;
  }
})();
