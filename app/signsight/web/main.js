// The ways in which a picture reaches the page.

import { Card } from "./card.js";
import { showClasses } from "./classes.js";

let queue = Promise.resolve();

function add(files) {
  const cards = [...files].map((file) => new Card(file));
  document.getElementById("results").prepend(...cards.map((card) => card.node));
  // One at a time, so that a dropped folder of photos does not overload the server.
  for (const card of cards) queue = queue.then(() => card.load()).catch(reportError);
}

for (const input of document.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    add(input.files);
    input.value = ""; // The same file may be picked again.
  });
}

for (const button of document.querySelectorAll(".example")) {
  button.addEventListener("click", async () => {
    const picture = await (await fetch(button.querySelector("img").src)).blob();
    add([new File([picture], button.dataset.file)]);
  });
}

addEventListener("paste", (event) => add(event.clipboardData.files));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  add(event.dataTransfer.files);
});

showClasses();
