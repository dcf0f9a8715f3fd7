// Distances and bearings between records that have a `latitude` and a `longitude` in degrees.
// The Earth is taken to be flat between the two, which is exact enough within a town.

const METRES_PER_DEGREE = 111_319.49; // Along the equator. The Python code finds neighbours on the same sphere.
const RADIANS_PER_DEGREE = Math.PI / 180; // Multiply degrees by this to get radians.
const COORDINATE_DECIMALS = 7; // Decimals of a degree that are kept: about a centimetre.

/** Tell whether a record has a latitude and a longitude. */
export const hasPlace = ({ latitude, longitude }) => latitude != null && longitude != null;

/** Convert a place to the pair of numbers that Leaflet takes. */
export const latLng = ({ latitude, longitude }) => [latitude, longitude];

/** Convert Leaflet's point to a place, rounded as the survey's files are. */
export function placeOf({ lat, lng }) {
  return { latitude: +lat.toFixed(COORDINATE_DECIMALS), longitude: +lng.toFixed(COORDINATE_DECIMALS) };
}

/** Round an angle in degrees to an integer from 0 to 359. */
export const wholeDegrees = (angle) => ((Math.round(angle) % 360) + 360) % 360;

/** Return the smaller angle between two bearings, from 0 to 180 degrees. */
export const degreesBetween = (one, other) => Math.abs(signedDegrees(one - other));

/** Return the distance between two records in metres, or Infinity if either has no place. */
export function metresBetween(one, other) {
  return hasPlace(one) && hasPlace(other) ? Math.hypot(...offsetMetres(one, other)) : Infinity;
}

/** Return the bearing from one place to another, in whole degrees clockwise from north. */
export function bearing(from, to) {
  return wholeDegrees(Math.atan2(...offsetMetres(from, to)) / RADIANS_PER_DEGREE);
}

/** Return the place that lies `east` and `north` metres from the given one. */
export function shifted({ latitude, longitude }, east, north) {
  const lng = signedDegrees(longitude + east / METRES_PER_DEGREE / Math.cos(latitude * RADIANS_PER_DEGREE));
  return placeOf({ lat: latitude + north / METRES_PER_DEGREE, lng });
}

/**
 * Index records by their places, and return a function that lists those within `metres` of a place.
 * The records are sorted into bands of latitude, so that a query looks at three bands only.
 */
export function neighbourSearch(records, metres) {
  const bandOf = ({ latitude }) => Math.floor((latitude * METRES_PER_DEGREE) / metres);
  const bands = Map.groupBy(records.filter(hasPlace), bandOf);
  return (place) =>
    [-1, 0, 1].flatMap((step) => (bands.get(bandOf(place) + step) ?? []).filter((each) => metresBetween(place, each) <= metres));
}

/** Wrap an angle in degrees into the range from -180 to 180. */
const signedDegrees = (angle) => angle - 360 * Math.round(angle / 360);

/** Return the way from one place to another as [east, north] in metres. */
function offsetMetres(from, to) {
  const east = signedDegrees(to.longitude - from.longitude) * Math.cos(from.latitude * RADIANS_PER_DEGREE);
  return [east * METRES_PER_DEGREE, (to.latitude - from.latitude) * METRES_PER_DEGREE];
}
