// Saves the results as a CSV file. The server defines the columns and makes each photo's rows, which are those
// of `signsight predict --format csv`. The page adds only what the server cannot know or did not answer.

import { saveFile } from "../dom.js";
import { t } from "../language/texts.js";
import { csvBlob } from "../sheet.js";

// Downloads signs.csv. At least one of the photos must have an answer.
export function saveCsv(photos) {
  const columns = [...photos.find(({ answer }) => answer).answer.table.columns, "model", "own_box"];
  const rows = photos.flatMap(rowsOfPhoto).map((row) => columns.map((column) => row[column]));
  saveFile(csvBlob([columns, ...rows]), "signs.csv");
}

// Returns the rows for the signs that were found in a photo, and then those for the user's own boxes.
function rowsOfPhoto(photo) {
  const own = photo.ownBoxes.flatMap((box) => rowsOf(box).map((row) => ({ ...box.outline, ...row, own_box: "true" })));
  return [...rowsOf(photo), ...own].map((row) => ({ ...row, filename: photo.name }));
}

// Returns the rows of a photo's or box's last answer, with the model and country that gave it. Without an answer, it
// returns one row that says why there is none.
function rowsOf({ answer, error }) {
  if (!answer) return [{ error: error ?? t("Not read yet.") }];
  const { model, country } = answer.choice;
  return answer.table.rows.map((row) => ({ country, ...row, model: model.name, error }));
}
