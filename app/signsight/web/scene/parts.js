// Flattens a result's nested signs, for the views that give each of them a box of its own.

// Returns a result, its supplementary plates, and the signs that it shows if it is a board, with their plates.
// The results that are shown on a board have `isOnBoard` set.
export function partsOf(result) {
  const shown = (result.contains ?? []).flatMap(partsOf).map((each) => ({ ...each, isOnBoard: true }));
  return [result, ...(result.plates ?? []), ...shown];
}
