// The list of findings. The address holds its whole state, as "#finding-ID?target=gold&sort=q", and `show` makes the
// controls, the list and the card follow it. So Back, a reload and a copied link cannot put them out of step.
(() => {
  const table = document.getElementById("findings");
  if (!table) return;
  const form = document.getElementById("filters"), count = document.getElementById("count");
  const controls = [...form.querySelectorAll("[name]")], headings = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows], cardOf = (row) => document.getElementById(`finding-${row.dataset.id}`);
  const headingOf = (key) => headings.find((heading) => heading.dataset.key === key);
  const texts = new Map(rows.map((row) => [row, row.textContent.toLowerCase()]));

  function address() {
    const [place, query] = location.hash.slice(1).split("?");
    return {place, state: new URLSearchParams(query)};
  }
  const fragment = (place, state) => `#${place}${String(state) && `?${state}`}`;

  function change(changes) {
    const {place, state} = address();
    for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
    history.replaceState(null, "", fragment(place, state));
    show();
  }

  // From the start of a word, so that "tradable" does not find "untradable".
  function hasWord(text, word) {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      if (!/^\p{L}{2}/u.test((text[at - 1] ?? " ") + word)) return true;
    }
    return false;
  }

  const figureOf = (row, heading) => parseFloat(row.cells[heading.cellIndex].dataset.value);

  function passes(row) {
    const {text, figure, bound} = form.elements, heading = headingOf(figure.value), value = figureOf(row, heading);
    const isGoodEnough = heading.dataset.best === "descending" ? value >= bound.valueAsNumber : value <= bound.valueAsNumber;
    return (
      ["target", "grade", "tradable"].every((name) => ["", row.dataset[name]].includes(form.elements[name].value)) &&
      text.value.toLowerCase().split(/\s+/).every((word) => !word || hasWord(texts.get(row), word)) &&
      (!bound.value || isGoodEnough)
    );
  }

  function sorted(heading, isReversed) {
    for (const each of headings) each.removeAttribute("aria-sort");
    if (!heading) return rows;
    const sign = (heading.dataset.best === "ascending") !== isReversed ? 1 : -1;
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    if (heading.dataset.key === "name") {
      const nameOf = (row) => row.cells[heading.cellIndex].textContent;
      return [...rows].sort((a, b) => sign * nameOf(a).localeCompare(nameOf(b)));
    }
    // A missing figure goes last, whichever the direction.
    const byFigure = (a, b) => isNaN(a) - isNaN(b) || sign * (a - b);
    return [...rows].sort((a, b) => byFigure(figureOf(a, heading), figureOf(b, heading)));
  }

  function show() {
    const {place, state} = address();
    for (const control of controls) {
      const value = state.get(control.name) ?? "";
      if (control.value !== value) control.value = value;
      if (control.selectedIndex < 0) control.selectedIndex = 0;
    }
    const ordered = sorted(headingOf(state.get("sort")), state.has("reversed"));
    if (ordered.some((row, at) => row.sectionRowIndex !== at)) table.tBodies[0].append(...ordered);
    const kept = new Set(ordered.filter(passes));
    const chosen = [...kept].find((row) => cardOf(row).id === place) ?? [...kept][0];
    for (const row of rows) {
      row.classList.toggle("filtered-out", !kept.has(row));
      for (const each of [row, cardOf(row)]) each.classList.toggle("chosen", row === chosen);
    }
    count.value = `${kept.size.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
  }

  // A link keeps the filters, unless they hide the finding that it leads to.
  function follow(link) {
    const place = link.hash.slice(1), {state} = address();
    const row = rows.find((each) => cardOf(each).id === place);
    if (row?.matches(".filtered-out")) for (const {name} of controls) state.delete(name);
    if (fragment(place, state) !== location.hash) history.pushState(null, "", fragment(place, state));
    show();
    goTo(place);
  }

  function goTo(place) {
    const there = document.getElementById(place);
    there?.focus({preventScroll: true});
    there?.scrollIntoView();
  }

  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({target}) => change({[target.name]: target.value}));
  form.addEventListener("reset", () => change(Object.fromEntries(controls.map(({name}) => [name, ""]))));
  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const isSecondClick = heading.getAttribute("aria-sort") === heading.dataset.best;
      change({sort: heading.dataset.key, reversed: isSecondClick ? "yes" : ""});
      table.parentElement.scrollTop = 0;
    });
  }
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']") ?? event.target.closest("#findings tbody tr")?.querySelector("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(link);
  });
  addEventListener("popstate", show);
  show();
  goTo(address().place);
})();
