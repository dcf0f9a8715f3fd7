// HTTP requests to the service. A request is repeated after the user has entered a missing API key, after a pause
// if the server is busy, and once the server is back if it could not be reached.

import { showNoticeDuring } from "../dom.js";
import { t } from "../language/texts.js";
import { key, keyHeader, replaceKey } from "./key.js";
import { NO_REPLY_STATUS, problemMessage } from "./problems.js";

// These statuses mean that the server cannot be reached. A proxy answers 502 or 504 for the server behind it.
const UNREACHABLE_STATUSES = [NO_REPLY_STATUS, 502, 504];
// These HTTP statuses mean that the server is overloaded, and that the request may be repeated later.
const BUSY_STATUSES = [429, 503];
// A request is given up after this many failed connections, so that a file which breaks the connection every time does
// not hold up the others.
const MAX_CONNECTION_FAILURES = 3;
// Seconds to wait before trying a busy or unreachable server again, unless it names a time in Retry-After.
const RETRY_SECONDS = 1;

// Sends a request as `download` does, and returns the reply's parsed JSON.
export async function call(route, options) {
  return JSON.parse(await (await download(route, options)).text());
}

// Returns the body of a route's reply as a Blob. The request is a POST of `file` if there is one, and else a GET. It is
// repeated while that can help. Otherwise this throws an Error with a message for the user and the `status`.
export async function download(route, { file, query, signal } = {}) {
  for (let failures = 0; ; ) {
    if (file) await checkReadable(file);
    const sentKey = key;
    const reply = await send(address(route, query), file, signal);
    if (reply.status === 200) return reply.body;
    if (reply.status === 401) {
      await replaceKey(sentKey);
    } else if (BUSY_STATUSES.includes(reply.status)) {
      await showNoticeDuring(t("The server is busy. Waiting to try again…"), pause(reply.retryAfter || RETRY_SECONDS));
    } else if (UNREACHABLE_STATUSES.includes(reply.status) && ++failures < MAX_CONNECTION_FAILURES) {
      await showNoticeDuring(t("The server cannot be reached. Waiting to try again…"), untilReady(signal));
    } else {
      throw Object.assign(new Error(problemMessage(reply.status, { file, query })), { status: reply.status });
    }
  }
}

// Returns a route's absolute URL, with `query` added to any that it has. Commas stay unescaped, so that a box is
// readable.
export function address(route, query = {}) {
  const url = new URL(route, document.baseURI);
  url.search = new URLSearchParams([...url.searchParams, ...Object.entries(query)]).toString().replaceAll("%2C", ",");
  return url.href;
}

// Returns a promise that resolves after this many seconds.
export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

// Sends one request, and returns its status, Retry-After seconds and body. A network failure does not throw.
async function send(url, file, signal) {
  try {
    const method = file ? "POST" : "GET";
    const reply = await fetch(url, { method, body: file, headers: keyHeader(), signal });
    const retryAfter = Number(reply.headers.get("Retry-After"));
    return { status: reply.status, retryAfter, body: await reply.blob() };
  } catch {
    signal?.throwIfAborted();
    return { status: NO_REPLY_STATUS };
  }
}

// Throws if a file can no longer be read. fetch would report that in the same way as an unreachable server.
async function checkReadable(file) {
  try {
    const reader = file.stream().getReader();
    await reader.read();
    await reader.cancel();
  } catch {
    throw new Error(t("This cannot be read. It may be a folder, or a file that has moved."));
  }
}

// Polls the readiness probe until the server answers.
async function untilReady(signal) {
  do await pause(RETRY_SECONDS);
  while ((await send("readyz", undefined, signal)).status !== 200);
}
