// How the page puts a result into words.

export const NO_SIGN = "No sign found";

export function verdict({ recognized, sign_found, predictions }) {
  if (recognized) return predictions[0].name;
  return sign_found ? "A sign, but none that this model knows" : NO_SIGN;
}

export function shortVerdict(result) {
  return result.sign_found && !result.recognized ? "Unknown sign" : verdict(result);
}

export function code({ stvo_code, class_id }) {
  return stvo_code ? `StVO ${stvo_code}` : `Class ${class_id}`;
}

export function percent(probability) {
  if (probability < 0.001) return "< 0.1%";
  return probability > 0.999 ? "> 99.9%" : `${(100 * probability).toFixed(1)}%`;
}

export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
