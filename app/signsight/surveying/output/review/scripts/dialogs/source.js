// The dialog that shows a view in the user's own file: a video at the view's moment, or a photo zoomed in on
// the sign. If the file has moved, the reviewer chooses it, and can choose again.

import { t } from "../language/choice.js";
import { cameraPose, dateAndTime, dotted, videoPosition } from "../language/wording.js";
import { sources } from "../state/survey.js";
import { byId, element } from "../widgets.js";
import { showZoomablePhoto } from "./photo.js";

const dialog = byId("source");
const chosenFiles = new Map(); // By `fileKey`: the {name, address} of each file that the reviewer has chosen.
let closePhoto;

/** Build a link that shows `image` and opens a view's file in the dialog. */
export function sourceLink(view, image) {
  const label = isPhoto(view) ? t("Open photo") : t("Video at {position}", { position: videoPosition(view) });
  const title = dotted(view.source, cameraPose(view));
  const link = element("a", { href: addressOf(view) ?? "#", target: "_blank", title }, image, label);
  link.onclick = (event) => {
    event.preventDefault();
    openSource(view);
  };
  return link;
}

/** Open the dialog on a view's photo or video. */
export function openSource(view) {
  clearMedia();
  const [address, chosen] = [addressOf(view), chosenFiles.get(fileKey(view))];
  const names = { chosen: chosen?.name, surveyed: view.source?.split("/").at(-1) };
  const unusable = chosen
    ? t("This browser cannot show {chosen} here. Choose {surveyed} again.", names)
    : t("The file is not where the survey read it, or this browser cannot show its format. Choose it here, or open it in another program.");
  byId("source-name").textContent = dotted(view.source, videoPosition(view) ?? dateAndTime(view));
  warn(chosen && names.chosen !== names.surveyed && t("You chose {chosen}, but the survey read {surveyed}.", names));
  byId("source-file").onchange = ({ target }) => {
    const [file] = target.files;
    if (file) chosenFiles.set(fileKey(view), { name: file.name, address: URL.createObjectURL(file) });
    target.value = "";
    openSource(view);
  };
  byId("source-forget").hidden = !chosen;
  byId("source-forget").onclick = () => {
    chosenFiles.delete(fileKey(view));
    openSource(view);
  };
  if (!dialog.open) dialog.showModal();
  if (!address) return warn(unusable);
  (isPhoto(view) ? loadPhoto : loadVideo)(view, address, () => {
    clearMedia();
    warn(unusable);
  });
}

const isPhoto = (view) => view.video_seconds == null;

/** Identify a view's file. An earlier survey's file may have the same name as one of this drive. */
const fileKey = (view) => (view.earlier ? `${view.source} ${view.time?.slice(0, 10)}` : view.source);

/** Return the address of a view's file, with the moment for a video, or nothing if the page does not know it. */
function addressOf(view) {
  const file = chosenFiles.get(fileKey(view))?.address ?? (view.earlier ? null : sources.get(view.source)?.link);
  return file && (isPhoto(view) ? file : `${file}#t=${view.video_seconds}`);
}

/** Load a photo into the dialog's viewer, or call `onFailure` if the browser cannot. */
function loadPhoto(view, address, onFailure) {
  const image = element("img", { alt: view.source, hidden: true, src: address });
  const isUpsideDown = !view.earlier && sources.get(view.source)?.is_upside_down;
  // The image is no longer in the page if the dialog was closed or reopened while it loaded.
  image.onerror = () => void (image.isConnected && onFailure());
  image.onload = () => {
    if (image.isConnected) closePhoto = showZoomablePhoto(byId("source-media"), image, view.box, isUpsideDown);
  };
  byId("source-media").append(image);
}

/** Load a video into the dialog, or call `onFailure` if the browser cannot play it. */
function loadVideo(view, address, onFailure) {
  const video = element("video", { controls: true, muted: true, src: address });
  video.onerror = () => void (video.isConnected && onFailure());
  video.onloadedmetadata = () => {
    if (!video.isConnected) return;
    const facts = { position: videoPosition(view), file: view.source };
    if (!video.videoWidth) onFailure(); // The browser can decode only the sound.
    else if (video.duration < view.video_seconds) warn(t("This video ends before {position}, so it is not {file}.", facts));
  };
  byId("source-media").append(video);
}

function warn(message) {
  byId("source-problem").textContent = message || "";
}

function clearMedia() {
  closePhoto?.();
  closePhoto = undefined;
  byId("source-media").replaceChildren();
}

dialog.onclose = () => void (dialog.open || clearMedia());
