// Text goes in as text nodes only, so file and class names stay text.

export function byId(id) {
  return document.getElementById(id);
}

export function fromTemplate(id) {
  return document.importNode(byId(id).content.firstElementChild, true);
}

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// What went wrong, and a way to try again.
export function failure(message, retry) {
  const node = fromTemplate("failure");
  node.querySelector(".error").textContent = message;
  node.querySelector("button").onclick = retry;
  return node;
}

export function bringIntoSight(node) {
  node.scrollIntoView({ block: "nearest", inline: "nearest" });
}
