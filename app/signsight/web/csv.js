// The results as a CSV file: one row for each sign, and one for a photo without any.

import { element } from "./dom.js";

const COLUMNS = [
  ...["filename", "recognized", "class_id", "name", "name_de", "stvo_code", "speed_kmh", "probability"],
  ...["plates", "x", "y", "width", "height", "model", "error"],
];
const UTF8_MARK = "\uFEFF"; // Without it, Excel garbles umlauts.

export function saveCsv(photos) {
  const rows = photos.flatMap(rowsOf).map((row) => COLUMNS.map((column) => row[column]));
  const lines = [COLUMNS, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob([UTF8_MARK, ...lines], { type: "text/csv" }));
  element("a", { href, download: "signs.csv" }).click();
  URL.revokeObjectURL(href);
}

function rowsOf({ file, state, summary, model, signs }) {
  if (state !== "read") return [{ filename: file.name, error: summary }];
  const rows = signs.length ? signs.map(signRow) : [{}];
  return rows.map((row) => ({ filename: file.name, model: model.name, ...row }));
}

// An unknown sign gets no name, which a reader would take for the answer.
function signRow({ recognized, predictions, box, plates = [] }) {
  const names = plates.map((plate) => plate.predictions[0].name);
  return { recognized, ...(recognized && predictions[0]), ...box, plates: names.join("; ") };
}

function cell(value = "") {
  const text = String(value).replace(/^(?=\s*[=+\-@])/, "'"); // Or a spreadsheet would run it.
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
