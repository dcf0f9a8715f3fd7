// The small picture of a class. It is fetched, as an <img> cannot send the API key.

import { download } from "./api.js";
import { element } from "./dom.js";

const addresses = new Map(); // By model and class: each is fetched once.

// Hundreds may be listed, so a picture loads only when it comes near the screen.
const inSight = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && load(target)),
  { rootMargin: "300px" },
);

export function classPicture(model, { class_id }) {
  const image = element("img", { className: "class-picture", alt: "", hidden: !model.pictures });
  Object.assign(image.dataset, { model: model.name, classId: class_id });
  if (model.pictures) inSight.observe(image);
  return image;
}

async function load(image) {
  inSight.unobserve(image);
  const { model, classId } = image.dataset;
  const name = `${model}/${classId}`;
  if (!addresses.has(name)) {
    addresses.set(name, download(`classes/${classId}/picture`, { query: { model } }).then(URL.createObjectURL));
  }
  try {
    image.src = await addresses.get(name);
  } catch {
    addresses.delete(name); // The name beside it will do until the next time.
  }
}
