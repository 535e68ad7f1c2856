"use strict";

const root = document.documentElement;
const [form, text, place, state, theme] = ["filter", "text", "place", "state", "theme"].map((id) =>
  document.getElementById(id),
);
let lists = [];
let chosen = null; // the asset, and perhaps the case, whose button was pressed

// Each row's HTML was escaped when the page was written.
class List {
  constructor(section, rows) {
    this.id = section.id;
    this.size = Number(section.dataset.size);
    this.body = section.querySelector(".rows");
    this.count = section.querySelector(".count span");
    this.more = section.querySelector(".more");
    this.rows = rows.map(([asset, rest, states, html]) => {
      return { asset, rest, states, html, words: (asset + rest).toLowerCase() };
    });
    this.more.addEventListener("click", () => {
      const first = this.body.children.length;
      this.extend();
      const row = this.body.children[first];
      const target = row.querySelector("summary, button") ?? Object.assign(row, { tabIndex: -1 });
      target.focus();
    });
  }

  show(test) {
    this.matches = this.rows.filter(test);
    this.body.replaceChildren();
    this.extend();
  }

  extend() {
    const start = this.body.children.length;
    const next = this.matches.slice(start, start + (start ? 4 : 1) * this.size);
    this.body.insertAdjacentHTML("beforeend", next.map((row) => row.html).join(""));
    const [shown, all] = [start + next.length, this.matches.length];
    this.count.textContent = all ? `${shown.toLocaleString("en")} of ${all.toLocaleString("en")} shown` : "None.";
    this.more.hidden = shown === all;
  }
}

function applyFilter() {
  const words = text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isNamed = (row) => {
    if (!chosen) return words.every((word) => row.words.includes(word));
    return row.asset === chosen.asset && (!chosen.case || `${row.rest} `.startsWith(`::${chosen.case} `));
  };
  const hasState = (row, wanted) =>
    Object.entries(row.states).some(
      ([name, states]) => (!place.value || name === place.value) && (!wanted || states.includes(wanted)),
    );
  // Until something is asked for, the list of cases has only those that need attention.
  const caseState = state.value || (words.length || chosen ? "" : "problems");
  const cases = lists.find((list) => list.id === "cases");
  cases.show((row) => hasState(row, caseState) && isNamed(row));
  const assets = new Set(cases.matches.map((row) => row.asset));
  for (const list of lists.filter((list) => list !== cases)) {
    const hasCase = (row) => list.id === "matrix" && assets.has(row.asset);
    list.show((row) => hasState(row, state.value) && (isNamed(row) || hasCase(row)));
  }
  document.querySelector("#cases h2").textContent =
    caseState === "problems" ? "Failures and flaky cases" : "Cases that match";
}

function clearFilter() {
  text.value = place.value = state.value = "";
  chosen = null;
  applyFilter();
}

function goToCases(button) {
  chosen = { ...button.dataset };
  text.value = chosen.case ? `${chosen.asset}::${chosen.case}` : chosen.asset;
  place.value = chosen.place;
  state.value = "";
  applyFilter();
  const details = document.querySelector("#cases details");
  if (details && chosen.case) details.open = true;
  document.querySelector("#cases h2").focus();
}

async function readRows() {
  const packed = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let index = 0; index < packed.length; index++) bytes[index] = packed.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

theme.hidden = false;
theme.addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
});

readRows().then((rows) => {
  const sections = [...document.querySelectorAll("section")].filter((section) => section.querySelector(".rows"));
  lists = sections.map((section) => new List(section, rows[section.id]));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", clearFilter);
  form.addEventListener("input", (event) => {
    if (event.target === text) chosen = null;
    applyFilter();
  });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-asset]");
    if (button) goToCases(button);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") clearFilter();
    if (event.key === "/" && event.target !== text) {
      event.preventDefault();
      text.focus();
      text.select();
    }
  });
  applyFilter();
  form.hidden = false;
});
