// Calls to the service, and the API key that it may ask for.

const keyForm = document.getElementById("key-form");
const keyInput = document.getElementById("key");
let key = ""; // Kept for this visit only.
let keyRequest = null;

export async function call(route, { file, query = {} } = {}) {
  const address = route + queryString(query);
  for (;;) {
    const sentKey = key;
    const headers = sentKey ? { "X-API-Key": asBytes(sentKey) } : {};
    const reply = await fetch(address, { method: file ? "POST" : "GET", body: file, headers }).catch(() => {
      throw new Error("The server cannot be reached, or the file cannot be read.");
    });
    const content = await reply.json().catch(() => ({}));
    if (reply.ok) return content;
    if (reply.status !== 401) throw new Error(content.detail ?? `The server answered ${reply.status}.`);
    if (sentKey === key) await askForKey(sentKey ? content.detail : "");
  }
}

export function curlCommand(route, { file, query = {} }) {
  const address = new URL(route + queryString(query), document.baseURI).href;
  // Within -F, curl gives meaning to commas and semicolons unless the name is in double quotes.
  const name = /[,;"\\]|^\s|\s$|^-$/.test(file.name) ? `"${file.name.replace(/["\\]/g, "\\$&")}"` : file.name;
  const header = key ? ['-H "X-API-Key: $SIGNSIGHT_API_KEY"'] : [];
  return ["curl", ...header, "-F", shellWord(`file=@${name}`), shellWord(address)].join(" ");
}

function askForKey(message) {
  keyRequest ??= new Promise((resolve) => {
    document.getElementById("key-message").textContent = message;
    keyForm.hidden = false;
    keyInput.select();
    keyForm.onsubmit = (event) => {
      event.preventDefault();
      key = keyInput.value.trim();
      keyForm.hidden = true;
      keyRequest = null;
      resolve();
    };
  });
  return keyRequest;
}

function queryString(query) {
  const text = new URLSearchParams(query).toString().replaceAll("%2C", ",");
  return text && `?${text}`;
}

function shellWord(text) {
  return /^[\w@=:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function asBytes(text) {
  return String.fromCharCode(...new TextEncoder().encode(text));
}
