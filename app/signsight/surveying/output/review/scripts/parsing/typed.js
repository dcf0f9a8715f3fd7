// What the parsers of typed text share.

/** The error for typed text that cannot be understood. Its message is shown to the reviewer. */
export class TypingError extends Error {}

/** Normalize typed text: full-width digits, all kinds of blanks and all kinds of dashes become plain ones. */
export function normalized(text) {
  return text.normalize("NFKC").replace(/[\p{Dash_Punctuation}−]/gu, "-").replace(/\s+/g, " ").trim();
}

/** Convert a text to lower case, and strip its accents and the stroke of the Polish ł. */
export const folded = (text) => text.toLowerCase().normalize("NFD").replace(/\p{Mark}/gu, "").replaceAll("ł", "l");

/** Read a number that has a point or a comma as its decimal mark. */
export const decimal = (text) => Number(text.replace(",", "."));
