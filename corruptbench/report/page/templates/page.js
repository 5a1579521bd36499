"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const element of all("[data-needs-script]")) element.hidden = false;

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

if (byId("pairs")) {
  const { columns, accuracies, pairs } = JSON.parse(byId("pairs").textContent);
  const menus = [byId("this"), byId("other")];
  let [a, b] = menus.map((menu) => all("option", menu).findIndex((o) => o.defaultSelected));
  const show = () => {
    const chosen = menus.map((menu) => menu.selectedIndex);
    [a, b] = chosen[0] === chosen[1] ? [b, a] : chosen; // choosing the other one swaps the two
    [menus[0].selectedIndex, menus[1].selectedIndex] = [a, b];
    const [sentence, lines] = pairs[`${a} ${b}`];
    const headings = all("#pair thead th");
    [headings[1].textContent, headings[2].textContent] = [columns[a], columns[b]];
    byId("pair-sentence").textContent = sentence;
    all("#pair tbody tr").forEach((line, row) => {
      const texts = [accuracies[a][row], accuracies[b][row], ...lines[row]];
      all("td", line).forEach((field, place) => (field.textContent = texts[place]));
      line.lastElementChild.className = texts.at(-1);
    });
  };
  for (const menu of menus) menu.onchange = show;
}

if (byId("views")) {
  const menus = [byId("cell-row"), byId("cell-column")];
  const followAddress = () => {
    const places = location.hash.match(/^#cell-(\d+)-(\d+)$/);
    if (places) menus.forEach((menu, index) => (menu.selectedIndex = places[index + 1]));
    // The choice outlasts a link to another section.
    byId("views").querySelector(".first").classList.remove("first");
    byId(`cell-${menus[0].selectedIndex}-${menus[1].selectedIndex}`).classList.add("first");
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
