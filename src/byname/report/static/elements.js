// What the report and the review page are built from. Text only ever enters a page as a text node.
"use strict";

/** An element: `h("a.quiet", {href}, "text", child)`. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const number = (value) => value.toLocaleString("en-US");
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const tile = (value, label) => h("div.tile", h("b", value), h("span.muted", label));
const meter = (share) => h("span.meter", h("i", { style: { width: percent(share) } }));

function card(title, note, controls, ...body) {
  const heading = h("div", h("h2", title), note ? h("p.muted", note) : null);
  return h("section.card", h("header", heading, h("div.row", controls)), body);
}

/** Buttons of which one is pressed. `options` maps each value to its label. */
function choices(options, chosen, choose) {
  const buttons = Object.entries(options).map(([value, label]) =>
    h("button", { "aria-pressed": String(value === chosen), onclick: () => choose(value) }, label));
  return buttons.length > 1 ? h("div.choices", buttons) : null;
}

function drawTabs(tabs, current) {
  const links = Object.entries(tabs).map(([route, label]) =>
    h("a", { href: `#${route}`, "aria-current": route === current && "page" }, label));
  fill(document.getElementById("tabs"), links);
}

/** A post's excerpt. A piece is text, or `[text, mark]`, which `marked` turns into an element. */
function excerpt(about, pieces, marked, badge) {
  const text = pieces.map((piece) => (typeof piece === "string" ? piece : marked(...piece)));
  const heading = h("div.row", badge, h("span.muted", about.filter(Boolean).join(" · ")));
  return h("article.post", heading, h("div.text", { dir: "auto" }, text));
}
