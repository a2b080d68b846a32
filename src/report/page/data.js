// Reads what page.cpp and tracks.cpp wrote. Positions along the charts are rows, counted from 0.

const byId = (id) => document.getElementById(id);
const contents = JSON.parse(byId("contents").textContent);
const { points, rowsPerPoint } = contents;

const BLOCK_POINTS = 64;
const TOP_LEVEL = 254;
const POINT_BYTES = 17;
const CHANGED = 1;
const UNLIKE = 2;

const bytes = (() => {
  const text = atob(byId("tracks").textContent);
  const array = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) array[i] = text.charCodeAt(i);
  return array;
})();
const byteView = new DataView(bytes.buffer);
const doubleAt = (offset) => byteView.getFloat64(offset, true);
const eachPoint = (read) => Float64Array.from({ length: points }, (_, i) => read(i * POINT_BYTES));

const pointRows = eachPoint((offset) => Math.min(doubleAt(offset), contents.rows - 1));
const pointTimes = eachPoint((offset) => doubleAt(offset + 8));
const pointCuts = eachPoint((offset) => bytes[offset + 16]);
const timed = pointTimes.some(Number.isFinite);

const trackBytes = (width) => width * points + 16 * Math.ceil(points / BLOCK_POINTS);

/** One array for each of the `width` numbers that a point has in the track at `offset`. */
function readTrack(offset, width) {
  const columns = Array.from({ length: width }, () => new Float64Array(points));
  for (let start = 0; start < points; start += BLOCK_POINTS) {
    const low = doubleAt(offset);
    const step = (doubleAt(offset + 8) - low) / TOP_LEVEL;
    offset += 16;
    for (let point = start; point < Math.min(points, start + BLOCK_POINTS); point++) {
      for (const column of columns) {
        const level = bytes[offset++];
        column[point] = level > TOP_LEVEL ? NaN : low + level * step;
      }
    }
  }
  return columns;
}

const signalOffset = (index) => points * POINT_BYTES + index * (trackBytes(2) + points);

const signals = contents.signals.items.map((name, index) => ({
  name,
  questions: [],
  alarms: bytes.subarray(signalOffset(index) + trackBytes(2), signalOffset(index + 1)),
  read() {
    const [low, high] = readTrack(signalOffset(index), 2);
    return { low, high };
  },
}));

const questions = contents.questions.items.map((fields, index) => {
  const [name, signal, inSignalUnits, rows, error, ratio, baselineRatio, coverage, evidence] =
    fields;
  const question = { name, inSignalUnits, rows, error, ratio, baselineRatio, coverage, evidence };
  question.signal = signals[signal];
  question.signal?.questions.push(question);
  question.read = () => {
    const offset = signalOffset(signals.length) + index * trackBytes(4);
    const [prediction, low, high, realised] = readTrack(offset, 4);
    return { prediction, low, high, realised };
  };
  return question;
});

const alarms = contents.alarms.items.map((fields) => {
  const [lasting, firstRow, lastRow, firstTime, lastTime, peak, signalCount, named] = fields;
  return {
    lasting,
    firstTime,
    lastTime,
    peak,
    signalCount,
    from: firstRow - contents.firstRow,
    to: lastRow - contents.firstRow + 1,
    signals: named.items.map((index) => signals[index]).filter(Boolean),
  };
});

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const pointAt = (row) => clamp(Math.floor(row / rowsPerPoint), 0, points - 1);
