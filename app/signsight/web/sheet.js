// Writes CSV files for spreadsheets, with text escaped so that no cell runs as a formula.

// Without this mark at the file's start, Excel does not read it as UTF-8 and garbles umlauts.
const BYTE_ORDER_MARK = "\uFEFF";

// Returns a CSV file as a Blob. Each row is an array of cell values.
export function csvBlob(rows) {
  const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  return new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" });
}

// Returns a value as a CSV field, quoted where necessary.
function cell(value) {
  if (typeof value === "number") return value;
  // A leading apostrophe keeps a spreadsheet from running the text as a formula.
  const text = String(value ?? "").replace(/^(?=\s*[=+\-@])/, "'");
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
