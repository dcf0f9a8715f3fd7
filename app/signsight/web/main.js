// The page's entry point. It connects each way of adding a file: the file picker, the examples, pasting,
// drag and drop, and the camera.

import { addPhotos } from "./album/album.js";
import { onChoiceChange } from "./choice/choice.js";
import { showClasses } from "./classes/list.js";
import { byId } from "./dom.js";
import { takeDriveFiles } from "./drive/drive.js";
import { openCamera } from "./live/camera.js";
import { download } from "./server/api.js";

// The examples show this country's signs.
const EXAMPLES_COUNTRY = "DE";

// Hands videos and GPS tracks to the form for a drive, and reads all other files as photos.
function addFiles(files) {
  addPhotos(takeDriveFiles(files));
}

for (const input of document.querySelectorAll("#drop input")) {
  input.addEventListener("change", () => {
    addFiles(input.files);
    input.value = ""; // Clearing the input lets the user pick the same file again.
  });
}

for (const button of document.querySelectorAll(".example")) {
  button.addEventListener("click", async () => {
    const { src } = button.querySelector("img");
    addPhotos([new File([await download(src)], src.split("/").pop())], EXAMPLES_COUNTRY);
  });
}

addEventListener("paste", (event) => addFiles(event.clipboardData.files));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addFiles(event.dataTransfer.files);
});

byId("start").addEventListener("click", openCamera);
onChoiceChange(showClasses);
showClasses();
