// The rows in view, which all charts share, and the ticks of their time axis.

const allRows = Math.max(contents.rows, 1);
const LEAST_POINTS = 12;

const view = {
  from: 0,
  to: allRows,
  /** The row under the pointer, and the rows being dragged across. */
  cursor: null,
  selection: null,
  onChange() {},

  show(from, to) {
    const rows = clamp(to - from, Math.min(allRows, LEAST_POINTS * rowsPerPoint), allRows);
    this.from = clamp((from + to - rows) / 2, 0, allRows - rows);
    this.to = this.from + rows;
    this.onChange();
  },
  zoom(factor, row = (this.from + this.to) / 2) {
    this.show(row - (row - this.from) * factor, row + (this.to - row) * factor);
  },
  pan(share) {
    const rows = share * (this.to - this.from);
    this.show(this.from + rows, this.to + rows);
  },
  reset() {
    this.show(0, allRows);
  },
};

const MONTH = 30.44 * DAY;
const CLOCK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count, 60 * count]),
  ...[1, 2, 3, 6, 12].map((hours) => 3600 * hours),
  ...[1, 2, 7, 14].map((days) => DAY * days),
  ...[1, 2, 3, 6, 12, 24, 60, 120].map((months) => MONTH * months),
].sort((a, b) => a - b);

/** Rounds times down to a step of at least `seconds`, and writes them. */
function timeUnit(seconds) {
  const step =
    contents.dated && seconds >= 1
      ? (CLOCK_STEPS.find((known) => known >= seconds) ?? CLOCK_STEPS.at(-1))
      : roundStep(seconds);
  const floor = (time) => Math.floor(time / step + 1e-6) * step;
  if (!contents.dated) return { floor, label: (time) => `${rounded(time, step)} s` };
  if (step < MONTH) {
    const end = step < 1 ? 23 : step < 60 ? 19 : 16;
    const label = (time) => isoTime(time).slice(...(time % DAY === 0 ? [0, 10] : [11, end]));
    return { floor, label };
  }
  const months = Math.round(step / MONTH);
  return {
    floor(time) {
      const date = new Date(1000 * time);
      const month = 12 * date.getUTCFullYear() + date.getUTCMonth();
      return Date.UTC(1970, Math.floor(month / months) * months - 12 * 1970) / 1000;
    },
    label: (time) => isoTime(time).slice(0, 7),
  };
}

/** About `count` round times or row numbers. Rows are evenly spaced even where times are not. */
function ticksBetween(from, to, count) {
  const [first, last] = [pointAt(from), pointAt(to)];
  const follows = (i) => !pointCuts[i] && pointTimes[i] > pointTimes[i - 1];
  let seconds = 0;
  for (let i = first + 1; i <= last; i++) {
    if (follows(i)) seconds += pointTimes[i] - pointTimes[i - 1];
  }
  const ticks = [];
  if (seconds === 0) {
    const step = Math.max(1, roundStep((to - from) / count));
    const start = Math.ceil((from + contents.firstRow) / step) * step - contents.firstRow;
    for (let row = start; row < to; row += step) ticks.push({ row, text: rowText(row) });
    return ticks;
  }
  const unit = timeUnit(seconds / count);
  for (let i = Math.max(first, 1); i <= last; i++) {
    const time = unit.floor(pointTimes[i]);
    if (!follows(i) || time <= unit.floor(pointTimes[i - 1])) continue;
    const share = (time - pointTimes[i - 1]) / (pointTimes[i] - pointTimes[i - 1]);
    const row = pointRows[i - 1] + share * (pointRows[i] - pointRows[i - 1]);
    const crowded = ticks.length && row - ticks.at(-1).row < (0.7 * (to - from)) / count;
    if (row >= from && row < to && !crowded) ticks.push({ row, text: unit.label(time) });
  }
  return ticks;
}
