// The sortable tables of questions and of alarms.

const PAGE_ROWS = 300;

/** A column has a `title`, a `value` to sort by, and optionally a `text`, a `tone` and `words`. */
class Table {
  constructor(root, columns, items, onPick) {
    Object.assign(this, { root, columns, items, onPick });
    this.shown = PAGE_ROWS;
    this.matches = () => true;
  }

  sortBy(column) {
    this.direction = this.sorted === column ? -this.direction : 1;
    this.sorted = column;
    const collator = new Intl.Collator("en", { numeric: true });
    this.items = [...this.items].sort((one, other) => {
      const [a, b] = [column.value(one), column.value(other)];
      // Rows without a figure come last either way.
      if (a === null || b === null) return (a === null) - (b === null);
      return this.direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
    });
    this.fill();
  }

  heading(column) {
    const sort = button(column.title, () => this.sortBy(column));
    const cell = element("th", column.words ? "" : "number", sort);
    if (column === this.sorted) {
      cell.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
    }
    return cell;
  }

  row(item) {
    const cells = this.columns.map(({ value, text = String, tone = () => "", words }) =>
      element("td", words ? "" : `number ${tone(value(item))}`, text(value(item), item)),
    );
    const row = element("tr", "", ...cells);
    row.tabIndex = 0;
    row.onclick = () => this.onPick(item);
    row.onkeydown = (event) => event.key === "Enter" && this.onPick(item);
    return row;
  }

  fill() {
    const items = this.items.filter(this.matches);
    if (items.length === 0) {
      this.root.replaceChildren(element("p", "", "There are none."));
      return;
    }
    const headings = this.columns.map((column) => this.heading(column));
    const body = element("tbody", "", ...items.slice(0, this.shown).map((item) => this.row(item)));
    const head = element("thead", "", element("tr", "", ...headings));
    this.root.replaceChildren(element("table", "", head, body));
    if (items.length <= this.shown) return;
    const more = button(`Show more (${whole(items.length - this.shown)} left)`, () => {
      this.shown *= 3;
      this.fill();
    });
    this.root.append(element("span", "choice", more));
  }
}

const field = (name) => (item) => item[name];
const ratioColumn = (title, key) =>
  ({ title, value: field(key), text: ratioText, tone: ratioClass });

const QUESTION_COLUMNS = [
  { title: "Question", value: field("name"), words: true },
  ratioColumn("Against persistence", "ratio"),
  ratioColumn("Against moving averages", "baselineRatio"),
  { title: "Coverage", value: field("coverage"), text: percent, tone: coverageClass },
  { title: "Error", value: field("error"), text: (error) => figure(error, String) },
  { title: "Rows scored", value: field("rows"), text: whole },
  { title: "Evidence", value: field("evidence"), words: true },
].filter(({ title }) => title !== "Evidence" || questions.some(field("evidence")));

function alarmSignalsText({ signals: named, signalCount }) {
  const more = signalCount - named.length;
  if (named.length === 0) return counted(more, "signal");
  return named.map(field("name")).join(", ") + (more > 0 ? ` and ${whole(more)} more` : "");
}

const kindText = (lasting) =>
  lasting
    ? element("span", "kind", element("i", "unlike"), "unlike the reference")
    : element("span", "kind", element("i", "changed"), "changed just now");

const ALARM_COLUMNS = [
  { title: "Kind", value: field("lasting"), text: kindText, words: true },
  ...(timed
    ? [
        { title: "From", value: field("firstTime"), text: timeText },
        { title: "To", value: field("lastTime"), text: timeText },
      ]
    : []),
  { title: "First row", value: field("from"), text: rowText },
  { title: "Rows", value: (alarm) => alarm.to - alarm.from, text: whole },
  { title: "Strength", value: field("peak"), text: ratioText },
  { title: "Signals", value: alarmSignalsText, words: true },
];
