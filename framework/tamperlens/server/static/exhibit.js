// The exhibit's page: maps, findings, the pages shown beside it, and metadata.

import { request } from "./connection.js";
import { onKey } from "./keys.js";
import { Viewer } from "./viewer.js";

const $ = (selector) => document.querySelector(selector);
const actions = {};
const [ZOOM_STEP, PAN_PIXELS] = [1.5, 80];

function setUpViewer() {
  const stages = [...document.querySelectorAll(".stage")];
  const viewer = new Viewer(stages, (scale) => ($("#scale").value = `${Math.round(scale * 100)}%`));
  $("#zoom-in").onclick = () => viewer.zoom(ZOOM_STEP);
  $("#zoom-out").onclick = () => viewer.zoom(1 / ZOOM_STEP);
  $("#fit").onclick = () => viewer.fit();
  const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  for (const [key, [x, y]] of Object.entries(arrows)) actions[key] = () => viewer.pan(x * PAN_PIXELS, y * PAN_PIXELS);
  const picture = $("#exhibit img");
  picture.onload = picture.onerror = () => ($("#exhibit .empty").hidden = !picture.complete || picture.naturalWidth > 0);
  picture.onload();
  return viewer;
}

function setUpMaps() {
  const [layer, opacity, marks] = [$("#layer"), $("#opacity"), $("#marks")];
  const draw = () => {
    if ($("#map").getAttribute("src") !== layer.value) $("#map").src = layer.value;
    $("#map").style.opacity = marks.checked ? opacity.value : 0;
    for (const boxes of document.querySelectorAll(".boxes")) boxes.style.opacity = marks.checked ? 1 : 0;
  };
  layer.oninput = opacity.oninput = marks.oninput = draw;
  actions.v = () => {
    layer.selectedIndex = (layer.selectedIndex + 1) % layer.length;
    marks.checked = true;
    draw();
  };
  draw();
}

// The smallest box that holds these, in fractions of the page.
function around(boxes) {
  const edge = (box, ...names) => names.reduce((sum, name) => sum + parseFloat(box.getAttribute(name)) / 100, 0);
  const [left, top] = ["x", "y"].map((name) => Math.min(...boxes.map((box) => edge(box, name))));
  const [right, bottom] = [["x", "width"], ["y", "height"]].map((names) => Math.max(...boxes.map((box) => edge(box, ...names))));
  return [left, top, right - left, bottom - top];
}

// Whether a link leads to the page that is in view.
const isHere = (link) => link.pathname === location.pathname && new URLSearchParams(link.search).get("page") === $("#exhibit").dataset.page;

// A finding is a link to its page, with its number in the fragment.
function setUpFindings(viewer) {
  const links = [...document.querySelectorAll("a.finding")];
  const boxesOf = (link) => [...document.querySelectorAll(`[data-finding="${link.hash.slice(1)}"]`)];
  const choose = (chosen) => {
    for (const link of links) {
      link.ariaCurrent = link === chosen ? "true" : null;
      for (const box of boxesOf(link)) box.classList.toggle("chosen", link === chosen);
    }
    chosen.closest("details").open = true;
    chosen.scrollIntoView({ block: "nearest" });
    if (chosen.dataset.related) showRelated(chosen.dataset.related);
    if (boxesOf(chosen).length) viewer.show(...around(boxesOf(chosen).map((mark) => mark.querySelector(".box"))));
    else viewer.fit();
  };
  for (const link of links) {
    if (link.hash === location.hash) choose(link);
    if (!isHere(link)) continue;
    link.onclick = (event) => {
      event.preventDefault();
      choose(link);
    };
  }
  actions.f = () => links[(links.findIndex((link) => link.ariaCurrent) + 1) % links.length]?.click();
}

// A fact, or a place that a case's finding cites, is a link to its page with its box in the fragment.
function setUpPointing(viewer) {
  const point = (fragment) => {
    const box = fragment.match(/^#box-(-?\d+)_(-?\d+)_(\d+)_(\d+)$/)?.slice(1);
    if (!box) return;
    const shares = box.map((pixels, index) => pixels / (index % 2 ? viewer.height : viewer.width));
    const [left, top, width, height] = shares.map((share) => `${100 * share}%`);
    Object.assign($("#pointed").style, { left, top, width, height });
    $("#pointed").hidden = false;
    viewer.show(...shares);
    for (const link of document.querySelectorAll("a.fact")) link.ariaCurrent = isHere(link) && link.hash === fragment ? "true" : null;
  };
  $(".panel").addEventListener("click", (event) => {
    const link = event.target.closest("a[href*='#box-']");
    if (!link || !isHere(link)) return;
    event.preventDefault();
    point(link.hash);
  });
  const showChosen = () => {
    point(location.hash);
    const chosen = $("a.fact[aria-current]") ?? (location.hash === "#transactions" && $("#transactions"));
    if (!chosen) return;
    chosen.closest("details").open = true;
    chosen.scrollIntoView({ block: "nearest" });
  };
  $("#facts").addEventListener("loaded", showChosen);
  showChosen();
}

function showRelated(id) {
  const captions = [...document.querySelectorAll("#related .caption")];
  const chosen = captions.find((caption) => caption.dataset.id === id);
  if (!chosen) return;
  for (const part of document.querySelectorAll("#related [data-id]")) part.toggleAttribute("hidden", part.dataset.id !== id);
  $("#related img").src = $("#flicker-picture").src = chosen.dataset.source;
}

function setUpRelated(stage) {
  const captions = [...stage.querySelectorAll(".caption")];
  showRelated(captions[0].dataset.id);
  $("#beside").oninput = ({ target }) => (stage.hidden = !target.checked);
  $("#flicker").oninput = ({ target }) => $("#exhibit").classList.toggle("flickering", target.checked);
  actions.n = () => showRelated(captions[(captions.findIndex((c) => !c.hidden) + 1) % captions.length].dataset.id);
  for (const button of stage.querySelectorAll("button")) button.onclick = actions.n;
}

function setUpKnownGood(stage) {
  const picture = stage.querySelector("img");
  let index = 0;
  const load = () => {
    picture.src = stage.dataset.source + index;
    picture.dataset.full = `${picture.src}?size=full`;
  };
  $("#compare").oninput = ({ target }) => {
    stage.hidden = !target.checked;
    if (!picture.src) load();
  };
  $("#another").onclick = () => {
    index = (index + 1) % stage.dataset.count;
    load();
  };
}

async function loadMetadata({ target }) {
  const tags = await request(target.dataset.source).then(
    (response) => response.json(),
    (error) => ({ "Not read": error.message }),
  );
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  for (const [name, value] of Object.entries(tags)) target.querySelector("dl").append(element("dt", name), element("dd", value));
}

if ($("#known-good")) setUpKnownGood($("#known-good"));
if ($("#related")) setUpRelated($("#related"));
if ($("#exhibit")) {
  const viewer = setUpViewer();
  setUpFindings(viewer);
  setUpPointing(viewer);
  setUpMaps();
  $("#metadata").addEventListener("toggle", loadMetadata, { once: true });
}

// The address keeps the place that this file had in the list, so that "next" goes on from there after a reload.
const address = new URL(location.href);
if (!address.searchParams.has("at")) {
  address.searchParams.set("at", new URL($("#next").href).searchParams.get("at"));
  history.replaceState(null, "", address);
}

for (const control of document.querySelectorAll("[data-key]")) {
  for (const key of control.dataset.key) actions[key] ??= () => control.click();
}
onKey((key) => actions[key]);
