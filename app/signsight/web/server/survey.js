// Sends a drive to POST /survey and follows its progress. It uses XMLHttpRequest, because fetch does not report an
// upload's progress. The upload is large, so it is repeated only for a missing API key.

import { address } from "./api.js";
import { key, keyHeader, replaceKey } from "./key.js";
import { NO_REPLY_STATUS } from "./problems.js";

// Resolves to `survey`, the GeoJSON reply, and `zip`, the survey's folder as a Blob. `form` is the FormData with the files.
// It calls onProgress(stage, share) with the stage "sending" or "searching", and the share of it that is done.
// A failure rejects with an Error that has the HTTP `status` and the server's English `detail`.
export async function surveyDrive(form, query, signal, onProgress) {
  const sentKey = key;
  const { status, response } = await post(address("survey", { ...query, format: "events" }), form, signal, onProgress);
  signal.throwIfAborted();
  if (status === 401) return replaceKey(sentKey).then(() => surveyDrive(form, query, signal, onProgress));
  if (status !== 200) throw surveyError({ status, detail: parsed(response).detail });
  const { survey, zip, error = { status: NO_REPLY_STATUS } } = lastEvent(response);
  if (!survey) throw surveyError(error);
  return { survey, zip: new Blob([Uint8Array.from(atob(zip), (each) => each.charCodeAt(0))], { type: "application/zip" }) };
}

// Posts a form, and resolves to the request once it has ended in any way.
function post(url, form, signal, onProgress) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open("POST", url);
  for (const [name, value] of Object.entries(keyHeader())) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded, total }) => onProgress("sending", loaded / total);
  request.upload.onload = () => onProgress("searching", 0);
  request.onprogress = () => {
    const { progress } = lastEvent(request.response);
    if (progress?.total) onProgress("searching", progress.done / progress.total);
  };
  signal.addEventListener("abort", () => request.abort());
  request.send(form);
  return new Promise((resolve) => (request.onloadend = () => resolve(request)));
}

// Returns the last whole line of the reply so far. Each line is a JSON object.
function lastEvent(text) {
  return parsed(text.split("\n").at(-2));
}

// Parses JSON, and returns an empty object for anything else, such as a proxy's error page.
function parsed(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

function surveyError({ status, detail }) {
  return Object.assign(new Error(detail), { status, detail });
}
