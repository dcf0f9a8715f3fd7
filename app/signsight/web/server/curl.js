// Shows one of the page's requests as a curl command that the user can paste into a shell.

import { address } from "./api.js";
import { key } from "./key.js";

// Returns the curl command that posts `file` to a route. An API key appears only as a variable's name.
export function curlCommand(route, { file, query }) {
  const header = key ? ['-H "X-API-Key: $SIGNSIGHT_API_KEY"'] : [];
  const words = ["-F", `file=@${formName(file.name)}`, address(route, query)];
  return ["curl", ...header, ...words.map(shellWord)].join(" ");
}

// Quotes a file name for curl's -F option, in which unquoted commas and semicolons have a special meaning.
function formName(name) {
  return /[,;"\\]|^\s|\s$|^-$/.test(name) ? `"${name.replace(/["\\]/g, "\\$&")}"` : name;
}

// Quotes a text as one word for a POSIX shell, unless it is safe as it is.
function shellWord(text) {
  return /^[\w@=:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
