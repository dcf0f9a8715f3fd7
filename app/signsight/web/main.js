// The ways in which a picture reaches the page.

import { addPhotos } from "./album.js";
import { download } from "./api.js";
import { openCamera } from "./camera.js";
import { showClasses } from "./classes.js";
import { byId } from "./dom.js";
import { onModelChange } from "./models.js";

for (const input of document.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    addPhotos(input.files);
    input.value = ""; // The same file may be picked again.
  });
}

for (const button of document.querySelectorAll(".example")) {
  button.addEventListener("click", async () => {
    const { src } = button.querySelector("img");
    addPhotos([new File([await download(src)], src.split("/").pop())]);
  });
}

addEventListener("paste", (event) => addPhotos(event.clipboardData.files));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addPhotos(event.dataTransfer.files);
});

byId("start").addEventListener("click", openCamera);
onModelChange(showClasses);
showClasses();
