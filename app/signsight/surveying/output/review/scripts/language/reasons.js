// Word the reasons that the survey gives: why a sign needs a review, and why a stretch has its speed limit or none.
// The former are fixed English phrases, joined by "; ". The latter are codes.

import { t } from "./choice.js";
import { translatedLabel } from "./names.js";

// Matches the one reason that has a variable part: the label of what stands in a reviewed sign's place.
const NOW_SEEN_AS = /^now seen as (.+)/s;

/** Write a sign's reasons for review in the page's language. A reason that the page does not know stays as it is. */
export function reasonsOf({ reason, country }) {
  const phrases = new Map(Object.entries(fixedReasons()));
  const translated = (each) => {
    const label = NOW_SEEN_AS.exec(each)?.[1];
    return label ? t("now seen as {label}", { label: translatedLabel(label, country) }) : (phrases.get(each) ?? each);
  };
  return reason?.split("; ").map(translated).join("; ");
}

const fixedReasons = () => ({
  "unsure class": t("unsure class"),
  "figure not read": t("figure not read"),
  "plate not read": t("plate not read"),
  "single view": t("single view"),
  "poor place": t("poor place"),
  "at the camera's place": t("at the camera's place"),
  "no GPS at that time": t("no GPS at that time"),
  "nothing confirms the camera's clock": t("nothing confirms the camera's clock"),
  "the video does not match the GPS track": t("the video does not match the GPS track"),
  "in the lane, so perhaps on a vehicle": t("in the lane, so perhaps on a vehicle"),
  "on a panel": t("on a panel"),
  "unusual size": t("unusual size"),
  "near the ground": t("near the ground"),
  "it does not seem to stand still": t("it does not seem to stand still"),
  "not seen this time": t("not seen this time"),
  "a plate was not seen this time": t("a plate was not seen this time"),
  "a further plate was seen": t("a further plate was seen"),
});
