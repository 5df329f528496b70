// The report's views. `report_data` in content.py says what the data holds.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { totals, subjects, groups, periods } = data;
const ofProducts = data.kind === "product";
const [ONE, MANY] = ofProducts ? ["Product", "Products"] : ["Entity", "Entities"];
const COLOURS = ["#4f46e5", "#f59e0b", "#10a37f", "#e5486f", "#0ea5e9", "#7c8499"];
const CHARTED = 12;
const PAGE = 50;
const LEAST_FOR_SHARE = 20; // Mentions in a period; of fewer, a share is noise.

const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\s()-]/gu, "");
for (const list of [subjects, groups]) list.forEach((one, at) => Object.assign(one, { at, trend: [], names: [], rivals: [] }));
for (const [at, period, mentions] of data.trend) subjects[at].trend[period] = mentions;
for (const [at, period, mentions] of data.groupTrend) groups[at].trend[period] = mentions;
const names = data.names.map(([at, name, mentions, confidence]) => ({ subject: subjects[at], name, mentions, confidence }));
for (const name of names) name.subject.names.push(name);
const pairs = data.pairs.map(([a, b, posts]) => ({ a: subjects[a], b: subjects[b], posts }));
for (const { a, b, posts } of pairs) {
  a.rivals.push({ subject: b, posts });
  b.rivals.push({ subject: a, posts });
}
const known = subjects.filter((one) => one.known);
const unknown = subjects.filter((one) => !one.known);
const levels = { subject: ONE };
for (const [by, label] of Object.entries({ brand: "Brand", family: "Family", type: "Type" })) {
  if (groups.some((group) => group.by === by)) levels[by] = label;
}
const state = { level: "subject", scale: totals.dated >= 5 * LEAST_FOR_SHARE * periods.length ? "share" : "count" };
let charts = [];

const ranked = (level) => (level === "subject" ? known : groups.filter((group) => group.by === level));
const route = (one) => `#${one.by ? "group" : "subject"}/${one.at}`;
const link = (one) => [h("a", { href: route(one) }, one.name), one.type && h("span.muted", ` ${one.type}`)];
const share = (one) => one.mentions / (totals.known || 1);
const setting = (name, options) => choices(options, state[name], (value) => { state[name] = value; draw(); });

// Tables. A column has a title and a value, and may say how to show it.

const numeric = (title, value, show = (row) => number(value(row))) => ({ title, value, show, numeric: true });
const linked = (title, pick) => ({ title, value: (row) => pick(row).name, show: (row) => link(pick(row)) });
const optional = (column) => ({ ...column, optional: true });
const metered = (title, value, rows, format = number) => {
  const most = rows.reduce((largest, row) => Math.max(largest, value(row)), 0);
  return numeric(title, value, (row) => [format(value(row)), meter(value(row) / most)]);
};
const MENTIONS = numeric("Mentions", (row) => row.mentions);
const POSTS = numeric("Posts", (row) => row.posts);
const CONFIDENCE = numeric("Confidence", (row) => row.confidence, (row) => row.confidence.toFixed(2));

function download(file, columns, rows, label = "CSV") {
  const cell = (value) => {
    if (typeof value === "number") return String(+value.toFixed(6));
    // A spreadsheet would run a cell that starts like a formula.
    return `"${String(value ?? "").replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\r])/, "'").replaceAll('"', '""')}"`;
  };
  const save = () => {
    const lines = [columns.map((column) => column.title), ...rows.map((row) => columns.map((column) => column.value(row)))];
    const text = `\ufeff${lines.map((line) => line.map(cell).join(",")).join("\r\n")}\r\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    h("a", { href, download: `${file}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return h("button.quiet", { onclick: save, title: `Download ${file}.csv` }, `↓ ${label}`);
}

function table(columns, rows, size = PAGE) {
  if (!rows.length) return h("p.empty", "None.");
  const holder = h("div");
  const classes = (column) => (column.numeric ? ".number" : "") + (column.optional ? ".optional" : "");
  let shown = size, by = null, sign = 1;
  const sort = (column) => {
    sign = by === column ? -sign : column.numeric ? -1 : 1;
    by = column;
    const order = column.numeric ? (a, b) => a - b : (a, b) => (a ?? "").localeCompare(b ?? "");
    rows = [...rows].sort((a, b) => sign * order(column.value(a), column.value(b)));
    redraw();
  };
  const redraw = () => {
    const head = columns.map((column) => h(`th${classes(column)}`,
      { "aria-sort": by === column && (sign < 0 ? "descending" : "ascending") },
      h("button", { onclick: () => sort(column) }, column.title)));
    const body = rows.slice(0, shown).map((row) =>
      h("tr", columns.map((column) => h(`td${classes(column)}`, (column.show ?? column.value)(row)))));
    const more = h("button", { onclick: () => { shown += 2 * PAGE; redraw(); } }, "Show more");
    return fill(holder, h("div.scroll", h("table", h("thead", h("tr", head)), h("tbody", body))),
      shown < rows.length && h("div.row.table-foot", h("span.muted", `${number(shown)} of ${number(rows.length)}`), more));
  };
  return redraw();
}

function tableCard(title, note, file, columns, rows, { size, controls } = {}) {
  return card(title, note, [controls, download(file, columns, rows)], table(columns, rows, size));
}

function voiceColumns(level, rows) {
  const counts = [MENTIONS, optional(POSTS), metered("Share", share, rows, percent)];
  if (level !== "subject") return [linked(levels[level], (row) => row), ...counts];
  const facts = Object.keys(levels).slice(1).map((by) => optional({ title: levels[by], value: (row) => row[by] }));
  const ids = rows.some((row) => row.id) ? [optional({ title: "Id", value: (row) => row.id })] : [];
  const called = {
    title: "Also called",
    value: (row) => row.names.filter(({ name }) => folded(name) !== folded(row.name)).slice(0, 4).map(({ name }) => name).join(", "),
    show: (row) => h("span.muted", called.value(row)),
  };
  const name = { ...linked(ONE, (row) => row), show: (row) => link(row)[0] };
  return [name, ...ids, ...facts, ...(ofProducts ? [optional(called)] : []), ...counts];
}

const limited = (shown, all) => (shown < all ? ` Only the commonest ${number(shown)} of ${number(all)} are listed.` : "");

// Charts.

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#636a80", borderColor: "#eef0f6" });
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.display = false;

function chart(label, config, size = "") {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  charts.push({ canvas, config });
  return h(`div.chart${size}`, canvas);
}

// The end of a name is what tells it from its siblings.
const shortened = (text, most) => ([...text].length > most ? `…${[...text].slice(1 - most).join("")}` : text);
const timeAxis = { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } };

function voiceCard(rows, level) {
  const top = rows.slice(0, CHARTED);
  const figures = {
    id: "figures",
    afterDatasetDraw({ ctx }, { meta }) {
      Object.assign(ctx, { fillStyle: "#171a2b", textBaseline: "middle", font: `600 12px ${Chart.defaults.font.family}` });
      meta.data.forEach((bar, index) => ctx.fillText(percent(share(top[index])), bar.x + 6, bar.y));
    },
  };
  const bars = chart("Share of voice", {
    type: "bar",
    data: {
      labels: top.map((one) => one.name),
      datasets: [{ label: "Mentions", data: top.map((one) => one.mentions), backgroundColor: COLOURS[0], borderRadius: 4, maxBarThickness: 18 }],
    },
    options: {
      indexAxis: "y",
      layout: { padding: { right: 48 } },
      interaction: { mode: "nearest", axis: "y", intersect: false },
      onClick: (_, [bar]) => { if (bar) location.hash = route(top[bar.index]); },
      onHover: ({ native }) => { native.target.style.cursor = "pointer"; },
      scales: {
        x: { display: false, max: top[0]?.mentions },
        y: { grid: { display: false }, border: { display: false }, ticks: { color: "#171a2b", autoSkip: false, callback: (at) => shortened(top[at].name, innerWidth < 500 ? 24 : 30) },
          // Chart.js would clip labels that take over a third of a narrow chart.
          afterFit: (axis) => { axis.width = Math.max(0, ...axis.ticks.map(({ label }) => axis.ctx.measureText(label).width)) + 16; } },
      },
    },
    plugins: [figures],
  });
  const note = `Of ${counted(totals.known, "mention")}${ofProducts ? " of catalog products" : ""}`;
  return card("Share of voice", note, download(`share-by-${levels[level].toLowerCase()}`, voiceColumns(level, rows), rows),
    top.length ? bars : h("p.empty", "None."));
}

function trendCard(rows, size) {
  if (periods.length < 2 || !rows.length) return null;
  const top = rows.slice(0, COLOURS.length), asShare = state.scale === "share";
  // The chart starts where these names do, not at the forum's first post or a stray early mention.
  const sums = periods.map((_, at) => top.reduce((sum, one) => sum + (one.trend[at] ?? 0), 0));
  const peak = Math.max(...sums), first = Math.max(0, sums.findIndex((sum) => sum > peak / 100) - 1);
  const values = (one) => periods.map((_, at) => {
    const count = one.trend[at] ?? 0, total = data.trendTotals[at];
    return !asShare ? count : total >= LEAST_FOR_SHARE ? count / total : null;
  }).slice(first);
  const lines = chart("Mentions over time", {
    type: top.length > 1 ? "line" : "bar",
    data: {
      labels: periods.slice(first),
      datasets: top.map((one, index) => ({
        label: shortened(one.name, 32), data: values(one), borderColor: COLOURS[index], backgroundColor: COLOURS[index],
        borderWidth: top.length > 1 ? 2 : 0, borderRadius: 2, cubicInterpolationMode: "monotone",
        // A point with no neighbour draws no line.
        pointRadius: ({ dataset, dataIndex: at }) => ((dataset.data[at - 1] ?? dataset.data[at + 1]) == null ? 2 : 0),
      })),
    },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: { x: timeAxis, y: { beginAtZero: true, border: { display: false }, ticks: { maxTicksLimit: 6, ...(asShare ? { format: { style: "percent", maximumFractionDigits: 1 } } : { precision: 0 }) } } },
      plugins: { legend: { display: top.length > 1, position: "bottom", labels: { usePointStyle: true, boxHeight: 7, color: "#171a2b" } } },
    },
  }, size);
  const columns = [{ title: "Name", value: (one) => one.name }, ...periods.map((title, at) => numeric(title, (one) => one.trend[at] ?? 0))];
  const undated = totals.mentions - totals.dated;
  const note = (asShare ? `Share of voice, each ${data.period} with ${LEAST_FOR_SHARE}+ mentions` : `Mentions each ${data.period}`)
    + (undated ? `; ${number(undated)} undated` : "");
  return card("Over time", note, [setting("scale", { share: "Share", count: "Count" }), download("mentions-over-time", columns, rows)], lines);
}

// Views.

const COMPARED = ofProducts ? "Compared" : "Seen together";
const comparedNote = `Posts that name both, among those that name at most ${totals.mostCompared}.`;

function pairsCard(title, size) {
  const columns = [linked(ONE, (row) => row.a), linked("With", (row) => row.b), metered("Posts", (row) => row.posts, pairs)];
  return tableCard(title, comparedNote + (size ? "" : limited(pairs.length, totals.pairs)), "pairs", columns, pairs, { size });
}

function unknownCard(size) {
  const columns = [linked("Name", (row) => row), metered("Mentions", (row) => row.mentions, unknown), POSTS, optional(CONFIDENCE)];
  return tableCard("Not in the catalog", "Used like a product's name, but matching no row.", "not-in-the-catalog", columns, unknown, { size });
}

function post([id, title, day, pieces], focus) {
  return excerpt([day, title, `post ${id}`], pieces, (text, at) => {
    const subject = subjects[at], about = { title: subject && (subject.known ? subject.type ?? subject.name : "Not in the catalog") };
    return at === focus ? h("mark", about, text) : h("mark.other", about, subject ? h("a", { href: route(subject) }, text) : text);
  });
}

const views = {
  overview() {
    const rows = ranked(state.level);
    return [
      h("div.tiles",
        tile(number(totals.posts), "posts read"),
        tile(number(totals.mentions), "mentions"),
        tile(percent(totals.postsWithMentions / totals.posts, 0), "of posts hold a mention"),
        tile(number(totals.knownSubjects), `${MANY.toLowerCase()} mentioned`),
        ofProducts && tile(number(totals.names), "names in use")),
      Object.keys(levels).length > 1 && h("div.row", h("span.muted", "Count by"), setting("level", levels)),
      h("div.pair", voiceCard(rows, state.level), trendCard(rows),
        pairsCard(ofProducts ? "Most compared" : "Most often together", 6), ofProducts && unknownCard(6)),
    ];
  },

  all() {
    const rows = ranked(state.level);
    const columns = [linked(ONE, (row) => row.subject), { title: "Name", value: (row) => row.name }, MENTIONS, CONFIDENCE];
    const controls = [setting("level", levels), download("names", columns, names, "Names")];
    const note = `By share of voice.${state.level === "subject" ? limited(known.length, totals.knownSubjects) : ""}`;
    return tableCard(MANY, note, `share-by-${levels[state.level].toLowerCase()}`, voiceColumns(state.level, rows), rows, { controls });
  },

  compared() {
    const top = known.filter((one) => one.rivals.length).slice(0, CHARTED);
    const both = (a, b) => a.rivals.find((rival) => rival.subject === b)?.posts ?? 0;
    const most = Math.max(1, ...top.flatMap((a) => top.map((b) => both(a, b))));
    const cell = (a, b, depth = Math.sqrt(both(a, b) / most)) => h("td", {
      title: `${a.name} and ${b.name}`,
      style: { background: depth ? `rgba(79, 70, 229, ${depth})` : a === b ? "none" : "#f6f7fb", color: depth > 0.65 ? "#fff" : "" },
    }, depth ? number(both(a, b)) : "");
    const matrix = h("table.matrix", h("thead", h("tr", h("th"), top.map((one) => h("th", link(one))))),
      h("tbody", top.map((a) => h("tr", h("th", link(a)), top.map((b) => cell(a, b))))));
    return [top.length > 1 && card(`The leading ${MANY.toLowerCase()}`, comparedNote, null, h("div.scroll", matrix)), pairsCard("Every pair")];
  },

  unknown: () => unknownCard(),

  subject(at) {
    const one = subjects[at];
    if (!one) return views.overview();
    const own = groups.filter((group) => one[group.by] === group.name);
    const badges = one.known ? own.map((group) => h("a.badge", { href: route(group) }, group.name)) : h("span.badge.warn", "Not in the catalog");
    const examples = [...(data.examples[at] ?? [])].sort((a, b) => (b[2] ?? "").localeCompare(a[2] ?? ""));
    const called = [{ title: "Name", value: (row) => row.name }, metered("Mentions", (row) => row.mentions, one.names), CONFIDENCE];
    const rivals = [linked(ONE, (row) => row.subject), metered("Posts", (row) => row.posts, one.rivals)];
    return [
      h("div.row", h("h2.large", one.name), badges, one.id && h("span.badge.plain", one.id)),
      h("div.tiles", tile(number(one.mentions), "mentions"), tile(number(one.posts), "posts"),
        one.known && tile(percent(share(one)), `share of voice, rank ${number(known.indexOf(one) + 1)}`),
        tile(one.confidence.toFixed(2), "mean confidence")),
      trendCard([one], ".low"),
      h("div.pair", ofProducts && tableCard("What people call it", "Case, spaces and hyphens aside.", "names", called, one.names, { size: 8 }),
        tableCard(`${COMPARED} with`, comparedNote, "pairs", rivals, one.rivals, { size: 8 })),
      card("Posts", `${number(examples.length)} of ${number(one.posts)}, drawn at random`, null,
        examples.length ? examples.map((example) => post(example, one.at)) : h("p.empty", "There was no room for these. byname tag lists them all.")),
    ];
  },

  group(at) {
    const group = groups[at];
    if (!group) return views.overview();
    const members = known.filter((one) => one[group.by] === group.name);
    return [
      h("div.row", h("h2.large", group.name), h("span.badge", levels[group.by])),
      h("div.tiles", tile(number(group.mentions), "mentions"), tile(number(group.posts), "posts"), tile(percent(share(group)), "share of voice")),
      trendCard(members),
      tableCard(MANY, null, MANY.toLowerCase(), voiceColumns("subject", members), members),
    ];
  },
};

function found(typed) {
  const query = folded(typed);
  for (const one of subjects) one.words ??= [one, ...one.names].map(({ name }) => folded(name));
  const matching = subjects.filter((one) => one.words.some((word) => word.includes(query)));
  const exact = (one) => Number(one.words.includes(query));
  matching.sort((a, b) => exact(b) - exact(a));
  const as = { title: "Matching names", value: (one) => one.names.filter(({ name }) => folded(name).includes(query)).slice(0, 4).map(({ name }) => name).join(", ") };
  const posts = new Map(), words = typed.toLowerCase();
  for (const [at, examples] of Object.entries(data.examples)) {
    for (const example of examples) {
      example.words ??= example[3].map((piece) => (typeof piece === "string" ? piece : piece[0])).join("").toLowerCase();
      if (example.words.includes(words) && !posts.has(example[0])) posts.set(example[0], [example, Number(at)]);
    }
  }
  return [
    tableCard(MANY, `With a name like “${typed}”`, "search", [linked("Name", (row) => row), as, MENTIONS], matching, { size: 10 }),
    card("Posts", `${number(posts.size)} among the examples in this report`, null, [...posts.values()].slice(0, PAGE).map((one) => post(...one))),
  ];
}

const search = document.getElementById("search");

function draw() {
  for (const { canvas } of charts) Chart.getChart(canvas)?.destroy();
  charts = [];
  const [name, at] = location.hash.slice(1).split("/"), view = Object.hasOwn(views, name) ? name : "overview";
  const typed = search.value.trim();
  drawTabs({ overview: "Overview", all: MANY, compared: COMPARED, ...(ofProducts ? { unknown: "Not in the catalog" } : {}) }, typed ? null : view);
  fill(document.getElementById("view"), typed ? found(typed) : views[view](Number(at)));
  for (const { canvas, config } of charts) if (canvas.isConnected) new Chart(canvas, config);
}

function leaveSearch() {
  search.value = "";
  draw();
  scrollTo(0, 0);
}

const dates = totals.first ? `, with mentions from ${totals.first} to ${totals.last}` : "; no dates, so no trends";
document.getElementById("scope").textContent = counted(totals.posts, "post") + dates;
search.addEventListener("input", draw);
addEventListener("hashchange", leaveSearch);
// A link to the view behind the search results changes no hash.
addEventListener("click", ({ target }) => { if (search.value && location.hash && target.hash === location.hash) leaveSearch(); });
draw();
