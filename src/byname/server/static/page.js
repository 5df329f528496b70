// What the review page's views share: calls to the API, keys, messages and the product picker.
"use strict";

const UNLISTED = "Not in the catalog";
let shortcuts = {};
let busy = false;
let toastTimer;

async function call(method, path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`api/${path}`, {
    method,
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.detail), { status: response.status });
  return reply;
}

const query = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;

function tell(message, failed = false) {
  const toast = document.getElementById("toast");
  Object.assign(toast, { textContent: message, hidden: false, className: failed ? "failed" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { toast.hidden = true; }, failed ? 10000 : 4000);
}

/** Run one action at a time, so that a key pressed twice cannot decide a name that is not on screen yet. */
async function act(work) {
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    tell(error.message, true);
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
  }
}

/** A button that a key also presses, until the next view is drawn. */
function action(key, label, work, { style = "", title } = {}) {
  shortcuts[key.toLowerCase()] = work;
  return h(`button${style}`, { title, onclick: ({ currentTarget }) => { currentTarget.blur(); act(work); } }, h("kbd", key), label);
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const typing = event.target.closest("input, textarea, dialog") || (key === "enter" && event.target.closest("button, a"));
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(shortcuts, key)) return;
  event.preventDefault();
  act(shortcuts[key]);
});

/** Ask for a product. Gives its name, null for one that the catalog lacks, or undefined if cancelled. */
function pickProduct(title, typed) {
  return new Promise((resolve) => {
    let options = [], at = 0, chosen, searching;
    const list = h("div.queue");
    const choose = (index) => { chosen = options[index]; dialog.close(); };
    const drawList = () => fill(list, options.map((name, index) =>
      h("button", { "aria-current": index === at && "true", onclick: () => choose(index) }, name ?? h("i", "A product that the catalog lacks"))));
    const look = async (q = input.value.trim()) => {
      const products = q ? await call("GET", query("products", { q })).catch(() => []) : [];
      if (q !== input.value.trim()) return;
      [options, at] = [[...products, null], 0];
      drawList();
    };
    const onkeydown = async (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      await searching;
      at = (at + step + options.length) % options.length;
      if (step) drawList(); else choose(at);
    };
    const input = h("input", { value: typed, maxlength: 200, placeholder: "Search the catalog", "aria-label": "Search the catalog", onkeydown, oninput: () => { searching = look(); } });
    const dialog = h("dialog", { onclose: () => { dialog.remove(); resolve(chosen); } },
      h("div.row", { style: { justifyContent: "space-between" } }, h("h2", title), h("button.quiet", { onclick: () => dialog.close() }, "Cancel")), input, list);
    document.body.append(dialog);
    dialog.showModal();
    input.focus();
    input.select();
    searching = look();
  });
}

/** A text with its mentions as elements. Offsets count code points, and JavaScript's strings do not. */
function withMentions(text, mentions, attributes = () => ({})) {
  const points = [...text], parts = [];
  let at = 0;
  for (const mention of mentions) {
    const name = mention.type ?? mention.product;
    const label = mention.ignore ? "Cannot tell" : (name ?? UNLISTED) + (mention.zone ? `, ${mention.zone}` : "");
    parts.push(points.slice(at, mention.start).join(""),
      h(name && !mention.zone && !mention.ignore ? "mark" : "mark.unlisted", { "data-label": label, ...attributes(mention) }, points.slice(mention.start, mention.end).join("")));
    at = mention.end;
  }
  return [...parts, points.slice(at).join("")];
}

/** The offsets of what is selected within an element, without spaces at its ends. */
function selectedSpan(element) {
  const selection = getSelection(), range = selection.rangeCount ? selection.getRangeAt(0) : null;
  if (!range || !element.contains(range.startContainer)) return null;
  const before = new Range(), inside = range.cloneRange();
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  if (!element.contains(range.endContainer)) inside.setEnd(element, element.childNodes.length);
  const text = inside.toString().trim(), start = [...before.toString()].length + inside.toString().search(/\S/);
  return text ? { start, end: start + [...text].length, text } : null;
}
