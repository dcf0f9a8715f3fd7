// Loads the drawings of sign classes. A script fetches them, because an <img> cannot send the API key.

import { element } from "../dom.js";
import { download } from "../server/api.js";

// Promises of the drawings' object URLs, by the model's version and the address, so that each is fetched only once.
const objectUrls = new Map();

// Hundreds of classes may be listed, so a drawing loads only when it comes within 300 pixels of the viewport.
const inSight = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && load(target)),
  { rootMargin: "300px" },
);

// Returns an <img> that lazily loads the drawing of a class or prediction. It is hidden if there is no drawing.
export function classPicture({ model }, { picture_url }) {
  const image = element("img", { className: "class-picture", alt: "", hidden: !picture_url });
  Object.assign(image, { route: picture_url, version: model.version });
  if (picture_url) inSight.observe(image);
  return image;
}

// Fetches an image's drawing, or reuses an earlier download.
async function load(image) {
  inSight.unobserve(image);
  const key = `${image.version} ${image.route}`;
  if (!objectUrls.has(key)) objectUrls.set(key, download(image.route).then(URL.createObjectURL));
  try {
    image.src = await objectUrls.get(key);
  } catch {
    objectUrls.delete(key); // The drawing stays blank for now, and its next use fetches it again.
  }
}
