// The review page's views. Each is given `show`, which draws it unless another view has been opened since.
"use strict";

const QUEUE_SHOWN = 12;
const MEANINGS_SHOWN = 5;
const draft = { text: "", title: "", board: "", time: "" };
const decided = [];
let model;

function tryView(show) {
  const reading = h("div.reading", { dir: "auto" }), reasons = h("div");
  let asked = 0, timer;
  async function update() {
    const mine = ++asked, post = Object.fromEntries(Object.entries(draft).map(([name, value]) => [name, value || null]));
    const [tagged, spans] = await Promise.allSettled([call("POST", "tag", { ...post, zones: true }), call("POST", "explain", post)]);
    if (mine !== asked) return;
    if (tagged.reason || !post.text) fill(reading, h("p.empty", tagged.reason?.message ?? "Type or paste a post."));
    else fill(reading, withMentions(post.text, tagged.value.mentions));
    const told = (spans.value ?? []).filter((span) => span.verdict !== "O");
    fill(reasons, told.length ? told.map(reasoned) : h("p.empty", spans.reason?.message ?? "Nothing to explain."));
  }
  const field = (tag, name, label) => Object.assign(h(tag, {
    placeholder: label, "aria-label": label,
    oninput: ({ target }) => { draft[name] = target.value; clearTimeout(timer); timer = setTimeout(update, 120); },
  }), { value: draft[name] });
  const context = model.field === "product" && h("div.fields", field("input", "title", "Thread title"), field("input", "board", "Board"), field("input", "time", "Date"));
  show(() => h("div.pair",
    h("div.stack", card("Try a post", "It is tagged as you type, and not kept.", null, field("textarea", "text", "Paste a post"), context), card("What byname finds", null, null, reading)),
    h("div.stack", card("Why", null, null, reasons))));
  return update();
}

function reasoned(span) {
  const style = { linked: ".good", unlisted: ".warn", rejected: ".plain", quote: ".plain", signature: ".plain" }[span.verdict] ?? "";
  return h("div.post", h("div.row", h("b", span.text), h(`span.badge${style}`, span.summary)), h("ul", span.reasons.map((reason) => h("li", reason))));
}

async function reviewView(show, skipped = [], wanted) {
  const queue = await call("GET", query("review", { limit: skipped.length + QUEUE_SHOWN }));
  const waiting = queue.names.filter(({ name }) => !skipped.includes(name));
  const doubt = waiting.find(({ name }) => name === wanted) ?? waiting[0];
  const evidence = doubt && await call("GET", query("review/examples", { name: doubt.name }));
  const next = (name) => reviewView(show, skipped, name);
  const undo = () => decided.length > 0 && action("U", "Undo", async () => {
    await call("DELETE", query("corrections", { name: decided.at(-1) }));
    tell(`Forgot the decision on "${decided.at(-1)}"`);
    await next(decided.pop());
  });
  if (!doubt) {
    const note = skipped.length ? `You skipped ${counted(skipped.length, "name")}; reload to see them again.` : "No doubtful name is waiting.";
    return show(() => card("All done", note, undo()));
  }
  const { name, kind, products } = doubt, [[likeliest]] = products;
  const decide = async (decision, product, everywhere) => {
    tell(`Saved: ${(await call("POST", "corrections", { name, decision, product, everywhere })).effect}`);
    decided.push(name);
    await next();
  };
  const reassign = async () => {
    const product = await pickProduct(`What is “${name}”?`, likeliest ?? name);
    if (product !== undefined) await decide("reassign", product);
  };
  const [badge, claim] = {
    suggested: [h("span.badge", "Suggestion"), `Not linked yet. It keeps company with ${likeliest}.`],
    unlisted: [h("span.badge.warn", UNLISTED), "Used like a product's name, but matching no row."],
    unsure: [h("span.badge.plain", `Confidence ${doubt.confidence.toFixed(2)}`), `Linked in ${number(doubt.mentions)} of its ${counted(doubt.uses, "use")}. Context decides each one: accept, unless nearly all the examples say otherwise.`],
  }[kind];
  const meaning = ([product, count], index) => action(String(index + 1),
    [product ?? UNLISTED, h("span.muted", counted(count, kind === "suggested" ? "use" : "mention"), meter(count / doubt.mentions))],
    () => decide("reassign", product), { title: "It means this and nothing else" });
  const examples = (linked, title) => evidence.examples.some((one) => one.linked === linked) && [
    h("div.heading", title),
    evidence.examples.filter((one) => one.linked === linked).map((one) => excerpt([one.day, one.board, one.title], one.pieces,
      (text, mark) => h(mark.focus ? "mark" : "mark.other", { title: mark.product }, text),
      linked && h(one.product ? "span.badge" : "span.badge.warn", one.product ?? UNLISTED))),
  ];
  show(() => h("div.split",
    h("section.card", h("div.row", h("h2.large", name), badge), h("p.muted", claim),
      h("div.heading", "If it only ever means one of these, press its number:"),
      h("div.meanings", products.slice(0, MEANINGS_SHOWN).map(meaning)),
      h("div.row.actions",
        action("A", "Accept", () => decide("accept", likeliest), { style: ".primary", title: kind === "suggested" ? "Link it" : "Keep it as it is: context decides each use" }),
        kind !== "suggested" && action("E", "Every use counts", () => decide("accept", likeliest, true), { title: "Also link the uses that were passed over" }),
        action("R", "Not a product", () => decide("reject"), { style: ".danger" }),
        action("O", "Another product", reassign),
        action("S", "Skip", () => reviewView(show, [...skipped, name])), undo()),
      examples(true, `Taken for a mention: ${counted(evidence.linked, "use")}`), examples(false, `Passed over: ${counted(evidence.passed, "use")}`),
      !evidence.examples.length && h("p.empty", model.posts ? "The posts served never use this name." : "For examples, give the server posts: byname serve -m MODEL POSTS")),
    h("aside", card("Up next", `${counted(queue.total, "name")} waiting, most mentions first`, null, h("div.queue", waiting.map((one) =>
      h("button", { "aria-current": one === doubt && "true", onclick: () => act(() => next(one.name)) }, one.name, h("span.muted", number(one.mentions)))))))));
}

function estimated(title, { value, low, high, right, total }, of) {
  return h("div.post", h("div.row", h("b", title), h("span", value === null ? "not known yet" : percent(value, 0))), value !== null && [
    h("div.interval", h("i", { style: { left: percent(low), width: percent(high - low) } })),
    h("p.muted", `${percent(low, 0)} to ${percent(high, 0)}; ${number(right)} of ${number(total)} ${of}`),
  ]);
}

async function checkView(show, state, earlier) {
  if (!model.posts) return show(() => card("Spot check", "This needs posts: byname serve -m MODEL POSTS", null));
  state ??= await call("GET", "spot-check");
  const post = state.next;
  const scores = h("aside", card("On this forum", `${counted(state.checked, "post")} checked; 95% intervals`, null,
    estimated("Precision", state.precision, "links are right"), estimated("Recall", state.recall, "true links are found"),
    h("p.muted", "The answer key is saved in ", h("code", state.key))));
  if (!post) return show(() => h("div.split", card("All done", "Every post has been checked.", null), scores));
  let mentions = post.mentions, current = mentions[0], reading;
  const put = (mention) => {
    mentions = [...mentions.filter((one) => one.end <= mention.start || mention.end <= one.start), current = mention].sort((a, b) => a.start - b.start);
    draw();
  };
  const pick = async (span) => {
    if (!span) return tell("First select the name in the post.");
    const product = await pickProduct(`What is “${span.text}”?`, span.product ?? span.text);
    if (product !== undefined) put({ ...span, product, ignore: false });
  };
  const save = async () => checkView(show, await call("POST", "spot-check", { post: post.post, mentions }), { ...post, mentions });
  const draw = (inPlace = true) => show(() => h("div.split",
    card("Are these all the products named, and the right ones?", "Quotations and signatures do not count. Click a mention to change it; select a name to add it.", null,
      h("div.row.actions", action("Enter", "Confirm", save, { style: ".primary" }), action("M", "Add selection", () => pick(selectedSpan(reading))),
        current && [
          action("O", "Another product", () => pick(current)),
          action("R", "Not a product", () => { mentions = mentions.filter((one) => one !== current); [current] = mentions; draw(); }, { style: ".danger" }),
          action("I", "Cannot tell", () => put({ ...current, ignore: !current.ignore })),
          mentions.length > 1 && action("N", "Next mention", () => { current = mentions[(mentions.indexOf(current) + 1) % mentions.length]; draw(); }),
        ],
        earlier && action("U", "Back", () => checkView(show, { ...state, next: earlier }))),
      h("div.post", h("p.muted", [post.time?.slice(0, 10), post.board, post.title].filter(Boolean).join(" · ")),
        reading = h("div.reading.editable", { dir: "auto" }, withMentions(post.text, mentions, (mention) =>
          ({ "aria-current": mention === current && "true", onclick: () => { if (getSelection().isCollapsed) { current = mention; draw(); } } }))))),
    scores), inPlace);
  draw(false);
}

async function correctionsView(show) {
  const corrections = await call("GET", "corrections");
  const forget = async (name) => { await call("DELETE", query("corrections", { name })); await correctionsView(show); };
  const name = h("input", { placeholder: "A name", "aria-label": "A name", maxlength: 200 });
  const add = (label, decide) => h("button", { onclick: () => act(async () => {
    const decision = name.value.trim() ? await decide() : tell("First type a name.");
    if (!decision) return;
    await call("POST", "corrections", { name: name.value, ...decision });
    await correctionsView(show);
  }) }, label);
  const link = async () => {
    const product = await pickProduct(`What is “${name.value}”?`, name.value);
    return product !== undefined && { decision: "reassign", product };
  };
  const rows = corrections.reverse().map((one) => h("tr", h("td", h("span.badge", one.decision)), h("td", one.effect),
    h("td.number", h("button.quiet", { onclick: () => act(() => forget(one.name)) }, "Forget"))));
  show(() => card("Corrections", "Kept in the model's folder, in corrections.csv.", [name, add("Link to…", link), add("Reject", () => ({ decision: "reject" }))],
    rows.length ? h("table", h("tbody", rows)) : h("p.empty", "None yet.")));
}

async function docsView(show) {
  const spec = await (await fetch("openapi.json")).json();
  const resolved = (schema) => spec.components.schemas[schema?.$ref?.split("/").pop()];
  const kind = (schema) => schema.$ref?.split("/").pop() ?? schema.enum?.join(" | ") ?? schema.anyOf?.map(kind).join(" | ") ?? (schema.items ? `[${kind(schema.items)}]` : schema.type);
  const fields = (rows) => rows.length > 0 && h("div.scroll", h("table", h("tbody", rows.map(([name, schema, required]) =>
    h("tr", h("td", h("code", name), required && " *"), h("td.muted", kind(schema)), h("td", schema.description))))));
  const properties = (schema) => Object.entries(schema?.properties ?? {}).map(([name, one]) => [name, one, schema.required?.includes(name) ?? false]);
  const operations = Object.entries(spec.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, about]) =>
    card([h("span.badge", method.toUpperCase()), " ", h("code", path)], about.description, null, fields([
      ...(about.parameters ?? []).map((one) => [`?${one.name}`, one.schema, one.required]),
      ...properties(resolved(about.requestBody?.content["application/json"].schema)),
    ]))));
  show(() => [
    card("JSON API", "Fields marked * are required.", h("a", { href: "openapi.json" }, "openapi.json"),
      h("pre", `curl ${new URL("api/tag", location)} --json '{"text": "a post"}'`)),
    operations, card("A mention", "Each post comes back as its id and its mentions.", null, fields(properties(spec.components.schemas.Found))),
  ]);
}

function tokenView(show) {
  const input = h("input", { type: "password", "aria-label": "Token" });
  const onsubmit = (event) => { event.preventDefault(); sessionStorage.setItem("token", input.value.trim()); openView(); };
  show(() => card("This server needs its token", "It is kept until this tab is closed.", null, h("form.row", { onsubmit }, input, h("button.primary", "Open"))));
}

let opened = 0;

async function openView() {
  const mine = ++opened;
  const show = (build, inPlace = false) => {
    if (mine !== opened) return;
    shortcuts = {};
    fill(document.getElementById("view"), model?.problem && h("div.card.problem", `The last good model is being served. ${model.problem}`), build());
    if (!inPlace) scrollTo(0, 0);
  };
  shortcuts = {};
  document.activeElement.blur();
  try {
    model = await call("GET", "model");
    const ofProducts = model.field === "product";
    const views = {
      try: ["Try it", tryView],
      ...(ofProducts && { review: ["Review names", reviewView], check: ["Spot check", checkView], corrections: ["Corrections", correctionsView] }),
      docs: ["API", docsView],
    };
    const name = [location.hash.slice(1), location.pathname.split("/").pop(), "try"].find((one) => Object.hasOwn(views, one));
    document.getElementById("scope").textContent = [model.name, counted(model.labels, ofProducts ? "product" : "type"), model.posts && counted(model.posts, "post")].filter(Boolean).join(" · ");
    drawTabs(Object.fromEntries(Object.entries(views).map(([route, [label]]) => [route, label])), name);
    await views[name][1](show);
  } catch (error) {
    if (error.status === 401) tokenView(show);
    else show(() => card("Something went wrong", error.message, null));
  }
}

addEventListener("hashchange", openView);
openView();
