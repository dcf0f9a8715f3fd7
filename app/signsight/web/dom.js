// Text goes in through textContent only, so file and class names stay text.

export function fromTemplate(id) {
  return document.getElementById(id).content.cloneNode(true);
}

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
