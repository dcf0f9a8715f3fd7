// The live camera view. It sends one frame at a time to /detect, and draws the signs over the video.
// The camera is on only while the view is on screen and the tab is visible.

import { addPhotos } from "../album/album.js";
import { callModel, currentChoice, onChoiceChange } from "../choice/choice.js";
import { bringIntoSight, byId, element } from "../dom.js";
import { plural, t } from "../language/texts.js";
import { pause } from "../server/api.js";
import { crowded } from "../wording.js";
import { showLabels } from "./labels.js";

// The page asks for the rear camera at 1280 x 720 pixels. The browser gives the nearest that it has.
const CAMERA_CONSTRAINTS = { video: { facingMode: "environment", width: 1280, height: 720 } };
// Seconds to wait after an answer before sending the next frame, which spares the battery and the server.
const FRAME_PAUSE_SECONDS = 0.1;
// Seconds without an answer after which the labels are removed, since they no longer match the video.
const MAX_LABEL_AGE_SECONDS = 1.5;
// The JPEG quality, from 0 to 1, of the frames that are sent. It is high so that small signs keep their detail.
const JPEG_QUALITY = 0.9;

const [live, video, status] = ["live", "video", "live-status"].map(byId);
let isInSight = false;
let watching;

// Shows the live view and starts the camera.
export function openCamera() {
  live.hidden = false;
  bringIntoSight(live);
  restart();
}

// Stops the camera, and starts it again if the live view is visible.
function restart() {
  stop();
  if (!isInSight || document.hidden) return;
  const { signal } = (watching = new AbortController());
  watch(signal).catch((error) => {
    if (signal.aborted) return;
    stop();
    showStatus(error instanceof DOMException ? cameraMessage(error) : error.message, "error");
  });
}

// Words an error of the browser's camera functions for the user.
function cameraMessage({ name }) {
  if (name === "NotAllowedError") return t("The camera is blocked. Allow it for this page, then start it again.");
  if (name === "NotFoundError") return t("This device has no camera.");
  return t("The camera does not start. Another program may be using it.");
}

// Starts the camera, and detects signs in frame after frame until `signal` aborts.
async function watch(signal) {
  showStatus(t("Starting the camera…"));
  await play(signal);
  while (!signal.aborted) {
    const { signs, truncated } = await detectInFrame(signal);
    signal.throwIfAborted();
    showLabels(signs, { width: video.videoWidth, height: video.videoHeight });
    showStatus(truncated ? crowded() : plural("{count} sign in view", "{count} signs in view", signs.length));
    await pause(FRAME_PAUSE_SECONDS);
  }
}

// Sends the current frame to /detect and returns the reply. If that is slow, the old labels are cleared meanwhile.
async function detectInFrame(signal) {
  const expiry = setTimeout(() => {
    if (signal.aborted) return;
    showLabels([]);
    showStatus(t("Waiting for the server…"));
  }, 1000 * MAX_LABEL_AGE_SECONDS);
  try {
    const query = { ...(await currentChoice()).query, top_k: 1 };
    return await callModel("detect", { file: await currentFrame(), query, signal });
  } finally {
    clearTimeout(expiry);
  }
}

// Plays the camera's stream in the video element, and releases the camera when `signal` aborts.
async function play(signal) {
  if (!navigator.mediaDevices) throw new Error(t("The live camera needs a secure (https) address. Take a photo instead."));
  const stream = await navigator.mediaDevices.getUserMedia(CAMERA_CONSTRAINTS);
  const release = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) return release();
  signal.addEventListener("abort", release);
  // The video track ends when the camera is unplugged or its permission is withdrawn.
  stream.getVideoTracks()[0].onended = restart;
  video.srcObject = stream;
  await video.play();
  live.classList.add("playing");
}

function stop() {
  watching?.abort();
  live.classList.remove("playing");
  showLabels([]);
}

// Returns the video's current frame as a JPEG file.
async function currentFrame() {
  const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
  return new File([jpeg], "camera.jpg");
}

function showStatus(message, className = "hint") {
  Object.assign(status, { textContent: message, className });
}

new IntersectionObserver((entries) => {
  isInSight = entries.at(-1).isIntersecting;
  restart();
}).observe(live);
document.addEventListener("visibilitychange", restart);
onChoiceChange(restart);
video.onresize = () => video.parentNode.style.setProperty("--aspect", video.videoWidth / video.videoHeight);
byId("stop").onclick = () => (live.hidden = true);
byId("keep").onclick = async () => {
  addPhotos([await currentFrame()]);
  live.hidden = true;
};
