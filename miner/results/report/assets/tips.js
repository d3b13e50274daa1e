// Terms and marks that explain themselves when pointed at, tapped or focused.
(() => {
  const DAY = 86400e3;
  const tip = document.getElementById("tip"), glossary = document.getElementById("glossary");
  const meanings = new Map([...glossary.querySelectorAll("dt")].map((dt) => [dt.textContent, dt.nextElementSibling.textContent]));

  function show(text, {left, top, bottom}) {
    tip.textContent = text ?? "";
    tip.hidden = !text;
    tip.style.left = "0";
    const fitsBelow = bottom + tip.offsetHeight + 12 < innerHeight;
    tip.style.left = `${Math.max(8, Math.min(left, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${fitsBelow ? bottom + 6 : top - tip.offsetHeight - 6}px`;
  }

  function explain({target}) {
    const term = target.closest?.("dfn, [data-term], [data-tip]");
    if (term) show(term.dataset.tip ?? meanings.get(term.dataset.term ?? term.textContent), term.getBoundingClientRect());
    else tip.hidden = true;
  }

  // `ends` are the values at an axis' two ends, and `share` is how far along it a point lies.
  function valueAt(ends, share) {
    const [from, to] = ends.split(" ").map(Number);
    return from + share * (to - from);
  }

  function printed(value, scale) {
    const rounded = (number) => Number(number.toPrecision(3)).toLocaleString("en");
    if (scale === "share") return `${rounded(100 * value)}%`;
    return rounded(scale === "log" ? 10 ** value : value);
  }

  function readCurves(event) {
    const plot = event.currentTarget, box = plot.getBoundingClientRect(), {days, values, scale} = plot.dataset;
    const side = plot.querySelector("svg").viewBox.baseVal.width, x = (side * (event.clientX - box.left)) / box.width;
    const readings = [];
    let date;
    for (const line of plot.querySelectorAll("polyline")) {
      const points = [...line.points], point = points.find((each) => each.x >= x);
      if (!point || x < points[0].x) continue;
      date = new Date(valueAt(days, point.x / side) * DAY).toLocaleDateString("en", {dateStyle: "medium", timeZone: "UTC"});
      readings.unshift(`${line.dataset.name}: ${printed(valueAt(values, point.y / side), scale)}`);
    }
    show(date && [`about ${date}`, ...readings].join("\n"), {left: event.clientX + 14, top: event.clientY, bottom: event.clientY});
  }

  for (const term of document.querySelectorAll("dfn")) term.tabIndex = 0;
  for (const type of ["mouseover", "focusin"]) addEventListener(type, explain);
  for (const plot of document.querySelectorAll(".plot[data-days]")) plot.addEventListener("mousemove", readCurves);
  addEventListener("keydown", ({key}) => key === "Escape" && (tip.hidden = true));
  // Moving the focus may scroll the page, and the focused term keeps its tip.
  addEventListener("scroll", () => explain({target: document.querySelector(":focus-visible") ?? document.body}), true);
  // Paper has no tips.
  addEventListener("beforeprint", () => (glossary.open = true));
})();
