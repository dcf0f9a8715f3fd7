// Loads the small pictures of sign classes. A script fetches them, because an <img> cannot send the API key.

import { element } from "../dom.js";
import { download } from "../server/api.js";

// Promises of the pictures' object URLs, by model, country and class, so that each is fetched only once.
const objectUrls = new Map();

// Hundreds of classes may be listed, so a picture loads only when it comes within 300 pixels of the viewport.
const inSight = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && load(target)),
  { rootMargin: "300px" },
);

// Returns an <img> that lazily loads a class's picture. It is hidden if the model has no pictures.
export function classPicture(choice, { class_id }) {
  const image = element("img", { className: "class-picture", alt: "", hidden: !choice.model.pictures });
  Object.assign(image, { choice, classId: class_id });
  if (choice.model.pictures) inSight.observe(image);
  return image;
}

// Fetches an image's class picture, or reuses an earlier download.
async function load(image) {
  inSight.unobserve(image);
  const { choice, classId } = image;
  const name = [choice.model.name, choice.model.version, choice.country, classId].join("/");
  if (!objectUrls.has(name)) {
    objectUrls.set(name, download(`classes/${classId}/picture`, { query: choice.query }).then(URL.createObjectURL));
  }
  try {
    image.src = await objectUrls.get(name);
  } catch {
    objectUrls.delete(name); // The picture stays blank for now, and its next use fetches it again.
  }
}
