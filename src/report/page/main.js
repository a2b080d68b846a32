// The top of the page, the tabs and the search.

const tabs = [...document.querySelectorAll("[data-tab]")];

function showTab(name) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab.dataset.tab === name);
    byId(tab.dataset.tab).hidden = tab.dataset.tab !== name;
  }
  drawCharts();
}

function showCard(card) {
  showTab("charts");
  card?.root.scrollIntoView();
}

const questionTable = new Table(byId("question-table"), QUESTION_COLUMNS, questions, (question) => {
  cardOf.get(question).ask(question);
  showCard(cardOf.get(question));
});

const alarmTable = new Table(byId("alarm-table"), ALARM_COLUMNS, alarms, (alarm) => {
  const margin = Math.max(100, 20 * rowsPerPoint, (alarm.to - alarm.from) / 2);
  view.show(alarm.from - margin, alarm.to + margin);
  showCard(alarm.signals.map((signal) => cardOf.get(signal)).find((card) => !card.root.hidden));
});

function search() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const named = (item) => Boolean(item?.name.toLowerCase().includes(wanted));
  for (const card of cards) card.root.hidden = !named(card.signal) && !card.questions.some(named);
  questionTable.matches = (question) => named(question) || named(question.signal);
  alarmTable.matches = (alarm) => !wanted || alarm.signals.some(named);
  questionTable.fill();
  alarmTable.fill();
}

const figures = (name) => questions.map(field(name)).filter((value) => value !== null);

function showTiles() {
  const typical = (name) => Math.exp(mean(figures(name).filter((one) => one > 0).map(Math.log)));
  const tile = (text, words) =>
    element("div", "tile", element("b", "", text), element("span", "quiet", words));
  const lasting = alarms.filter(field("lasting")).length;
  byId("tiles").append(
    tile(ratioText(typical("ratio")), "of the error of assuming no change"),
    tile(ratioText(typical("baselineRatio")), "of the error of moving averages"),
    tile(percent(mean(figures("coverage"))), "of outcomes fell in the 90% band"),
    tile(
      counted(alarms.length, "alarm"),
      `${whole(alarms.length - lasting)} sudden, ${whole(lasting)} unlike the reference`,
    ),
  );
}

function showWarnings() {
  const warnings = [...contents.warnings.items];
  for (const list of ["signals", "questions", "alarms", "facts", "warnings"]) {
    const { count, items } = contents[list];
    if (count > items.length) {
      const shown = whole(items.length);
      warnings.push(`this page has room for the first ${shown} of ${whole(count)} ${list}`);
    }
  }
  byId("warnings").append(...warnings.map((warning) => element("p", "warning", `${warning}.`)));
}

document.title = `${contents.title} · erelong`;
byId("title").textContent = contents.title;
byId("extent").textContent = [
  counted(contents.rows, "row"),
  counted(contents.signals.count, "signal"),
  counted(contents.questions.count, "question"),
].join(" · ");
byId("made-by").textContent = `Made by erelong ${contents.version}`;
for (const [label, text] of contents.facts.items) {
  byId("facts").append(element("dt", "", label), element("dd", "", text));
}
showTiles();
showWarnings();
setUpCharts();
for (const tab of tabs) tab.onclick = () => showTab(tab.dataset.tab);
byId("filter").oninput = search;
search();
showTab("charts");
