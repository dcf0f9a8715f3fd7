// Words a failed request for the user. The server's own `detail` is English and written for programmers, so the
// message is chosen by the reply's HTTP status instead.

import { t } from "../language/texts.js";

// This stands in for the HTTP status when the connection failed and no reply came.
export const NO_REPLY_STATUS = 0;

// Returns the message for a status. `file` and `query` are what the request sent, if anything.
export function problemMessage(status, { file, query }) {
  if (status === NO_REPLY_STATUS) return t("The connection to the server keeps breaking. Check your network and try again.");
  if (status === 408) return t("Sending the picture took too long. Check your network and try again.");
  if (status === 413) return t("This picture is too large. Choose a smaller one.");
  if (status === 415) return t("This file is not a picture that SignSight can read. Choose a JPEG or PNG photo.");
  if (status === 422 && query?.box) return t("This box lies outside the picture. Draw it again.");
  if (status === 422 && file) return t("This picture is empty or damaged. Choose another one.");
  return t("Something went wrong on the server (error {status}). Try again later.", { status });
}

// Returns the message for the status with which the survey of a drive failed.
export function surveyProblemMessage(status) {
  if (status === 408) return t("Sending the video took too long. Check your network and try again.");
  if (status === 413) return t("This video is too large or too long. Choose a shorter clip.");
  if (status === 415) return t("This file is not a video that SignSight can read. Choose an MP4 or MOV file.");
  if (status === 422) return t("This video or GPS track cannot be used. Check that both are whole and from the same drive.");
  if (status === 503) return t("The server is busy with other videos. Try again in a few minutes.");
  return problemMessage(status, {});
}
