"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function copyButtons() {
  for (const link of all(".downloads a")) {
    const button = link.nextElementSibling;
    button.hidden = !navigator.clipboard;
    button.onclick = async () => {
      const bytes = Uint8Array.from(atob(link.href.split(",")[1]), (c) => c.charCodeAt(0));
      const copying = navigator.clipboard.writeText(new TextDecoder().decode(bytes));
      button.textContent = await copying.then(() => "copied", () => "not allowed");
      setTimeout(() => (button.textContent = "copy"), 2000);
    };
  }
}

// By the heading that has `aria-sort`. The first heading gives the config's order.
function sort(table) {
  const heading = table.querySelector("[aria-sort]");
  if (!heading) return;
  const sign = heading.ariaSort === "ascending" ? 1 : -1;
  const key = (line) => {
    if (heading.cellIndex === 0) return Number(line.dataset.line);
    const text = line.cells[heading.cellIndex].firstChild?.textContent ?? "";
    const words = { better: 1, tie: 0, worse: -1, "under 0.001": 0 };
    return words[text] ?? parseFloat(text.replace("−", "-"));
  };
  const lines = all("tbody tr", table).sort((a, b) => a.dataset.line - b.dataset.line);
  lines.sort((a, b) => isNaN(key(a)) - isNaN(key(b)) || sign * (key(a) - key(b)) || 0);
  table.tBodies[0].append(...lines);
}

function makeSortable(table) {
  const headings = all("thead th", table);
  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const order = heading.ariaSort === "ascending" ? "descending" : "ascending";
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      sort(table);
    };
  }
}

function compare() {
  const { columns, accuracies, pairs } = JSON.parse(byId("pairs").textContent);
  const menus = [byId("this"), byId("other")];
  const tables = all(".paired table");
  let shown = menus.map((menu) => all("option", menu).findIndex((o) => o.defaultSelected));

  const showTests = (table, tests) => {
    shown.forEach((c, i) => (all("thead button", table)[i + 1].textContent = columns[c]));
    for (const line of all("tbody tr", table)) {
      const [gain, interval, p, outcome] = tests[line.dataset.line];
      const texts = [...shown.map((c) => accuracies[line.dataset.line][c]), gain, interval, p, outcome];
      const fields = all("td:not(:has(span)), td > *", line);
      fields.forEach((field, place) => (field.textContent = texts[place]));
      shown.forEach((c, place) => (fields[place].dataset.label = columns[c]));
      line.lastElementChild.className = outcome;
    }
    sort(table);
  };
  const show = () => {
    const chosen = menus.map((menu) => menu.selectedIndex);
    shown = chosen[0] === chosen[1] ? [shown[1], shown[0]] : chosen; // the other one swaps the two
    menus.forEach((menu, place) => (menu.selectedIndex = shown[place]));
    const sides = [pairs[`${shown[0]} ${shown[1]}`], pairs[`${shown[1]} ${shown[0]}`]];
    const [sentence, tests] = sides[0];
    byId("pair-sentence").textContent = sentence;
    for (const table of tables) showTests(table, tests);
    byId("disputed").append(...all(".only figure"));
    all(".only").forEach((section, side) => {
      const [, , heading, examples] = sides[side];
      section.firstElementChild.textContent = heading;
      section.lastElementChild.append(...examples.map((place) => byId(`disputed-${place}`)));
    });
    for (const answer of all(".only [data-column]")) {
      answer.hidden = !shown.includes(Number(answer.dataset.column));
    }
  };
  tables.forEach(makeSortable);
  for (const menu of menus) menu.onchange = show;
}

// The address names the cell. The menus and `.first` follow it, and outlast a link to elsewhere.
function cellViews() {
  const menus = [byId("cell-row"), byId("cell-column")];
  const followAddress = () => {
    const view = all(".view").find((view) => `#${view.id}` === location.hash);
    byId("no-cell").hidden = Boolean(view) || !location.hash.startsWith("#cell-");
    if (!byId("no-cell").hidden) byId("cells").scrollIntoView();
    if (!view) return;
    byId("views").querySelector(".first").classList.remove("first");
    view.classList.add("first");
    menus.forEach((menu, place) => (menu.selectedIndex = view.id.split("-")[place + 1]));
  };
  for (const menu of menus) {
    menu.onchange = () => {
      const top = scrollY;
      location.replace(`#cell-${menus[0].selectedIndex}-${menus[1].selectedIndex}`);
      followAddress();
      menu.focus();
      scrollTo(0, top);
    };
  }
  addEventListener("hashchange", followAddress);
  followAddress();
}

for (const element of all("[data-needs-script]")) element.hidden = false;
copyButtons();
if (byId("pairs")) compare();
if (byId("views")) cellViews();

// Long labels can make the fixed header taller than the style sheet allows for.
new ResizeObserver(([header]) => {
  document.documentElement.style.setProperty("--header", `${header.contentRect.height}px`);
}).observe(byId("grid").tHead);
