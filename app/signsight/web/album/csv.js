// Saves the results as a CSV file. The server defines the columns and makes each photo's rows, which are those
// of `signsight predict --format csv`. The page adds only what the server cannot know or did not answer.

import { element } from "../dom.js";
import { csvBlob } from "../sheet.js";

// Downloads signs.csv. At least one of the photos must have been read.
export function saveCsv(photos) {
  const columns = [...photos.find(({ table }) => table).table.columns, "model", "country"];
  const rows = photos.flatMap(rowsOf).map((row) => columns.map((column) => row[column]));
  const href = URL.createObjectURL(csvBlob([columns, ...rows]));
  element("a", { href, download: "signs.csv" }).click();
  URL.revokeObjectURL(href);
}

// Returns a photo's rows, with its name and the model and country that answered, or one row that says why it has none.
function rowsOf({ name: filename, state, summary, choice, table }) {
  if (state !== "read") return [{ filename, error: summary }];
  return table.rows.map((row) => ({ ...row, filename, model: choice.model.name, country: choice.country }));
}
