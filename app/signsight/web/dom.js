// Helpers that find and build DOM elements. Strings are inserted only as text nodes, so that a file's or class's
// name is never parsed as HTML.

// Returns the element with this id.
export function byId(id) {
  return document.getElementById(id);
}

// Returns a new copy of the element inside the <template> with this id.
export function fromTemplate(id) {
  return document.importNode(byId(id).content.firstElementChild, true);
}

// Creates an element with these DOM properties and children.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Returns an element that shows an error message and a button which calls `retry`.
export function failure(message, retry) {
  const node = fromTemplate("failure");
  node.querySelector(".error").textContent = message;
  node.querySelector("button").onclick = retry;
  return node;
}

// Shows a notice at the foot of the window until the promise `wait` settles.
export async function showNoticeDuring(message, wait) {
  const notice = element("p", {}, message);
  byId("notices").append(notice);
  await wait.finally(() => notice.remove());
}

// Has the browser download a Blob as a file with this name.
export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// Scrolls just far enough to make an element visible.
export function bringIntoSight(node) {
  node.scrollIntoView({ block: "nearest", inline: "nearest" });
}
