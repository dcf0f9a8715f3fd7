// Find the sign that each change in the log is about. The changes are grouped into histories, one for
// each reference. A history from this run of the survey names its sign by id. Those from other runs are
// matched by the rule that the command uses. An added sign that has no partner gets an id of its own.

import { matchSigns } from "../matching/matching.js";
import { hasSameAttributes, originOf } from "../state/attributes.js";
import { header, run, surveyed } from "../state/survey.js";
import { replayed } from "./replay.js";

const signsByReviewTime = Map.groupBy(surveyed.values(), (sign) => sign.reviewed_at);
let matchedRuns = new Map(); // By run: the last matching of that run's histories, as {steps, partners}.
const cachedSteps = new WeakMap(); // By entry of the log.

/**
 * Group a log's changes by their references' keys, in the order of each first change. A history has its
 * `reference`, its `steps` as {id, at, change, isUndone}, and the `decided` sign that those steps make.
 */
export function historiesOf({ shared, undone }) {
  const histories = new Map();
  for (const entry of shared) {
    for (const step of stepsOf(entry, undone.has(entry.id))) {
      const { key } = step.change.sign;
      if (histories.has(key)) histories.get(key).steps.push(step);
      else histories.set(key, new History([step]));
    }
  }
  return [...histories.values()];
}

/** Return an entry's changes as steps. They stay the same objects until the entry is undone or redone. */
function stepsOf(entry, isUndone) {
  const cached = cachedSteps.get(entry);
  if (cached?.[0]?.isUndone === isUndone) return cached;
  const steps = (entry.changes ?? []).map((change, index) => ({ id: `${entry.id} ${index}`, at: entry.at, change, isUndone }));
  cachedSteps.set(entry, steps);
  return steps;
}

/** Tell whether two arrays hold the identical items in the same order. */
export const haveSameItems = (one, other) => one.length === other.length && one.every((item, index) => item === other[index]);

/** The steps that name one sign by one reference's key. `decided` is that reference after the steps that stand. */
class History {
  constructor(steps) {
    this.steps = steps;
    this.reference = steps[0].change.sign;
  }

  get decided() {
    return replayed(this.reference, this.steps.filter((step) => !step.isUndone));
  }
}

/** Return a Map from each history's key to the id of its sign. A history that fits no sign is left out. */
export function subjectIds(histories) {
  const ids = new Map();
  const lastMatchedRuns = matchedRuns;
  matchedRuns = new Map();
  for (const [otherRun, own] of Map.groupBy(histories, ({ reference }) => reference.run)) {
    if (otherRun === run) {
      for (const { reference } of own) if (!reference.added && surveyed.has(reference.id)) ids.set(reference.key, reference.id);
      continue;
    }
    const steps = own.flatMap((history) => history.steps);
    const last = lastMatchedRuns.get(otherRun);
    const partners = last && haveSameItems(last.steps, steps) ? last.partners : partnersOf(own);
    matchedRuns.set(otherRun, { steps, partners });
    for (const [key, sign] of partners) ids.set(key, sign.id);
  }
  const added = histories.map(({ reference }) => reference).filter(({ added, key }) => added && !ids.has(key));
  for (const [key, id] of idsForAdded(added)) ids.set(key, id);
  return ids;
}

/** Match the histories of one other run to this survey's signs, and return a Map from their keys to those signs. */
function partnersOf(histories) {
  const partners = new Map(histories.map((history) => [history.reference.key, identicalSign(history)]).filter(([, sign]) => sign));
  const open = histories.filter(({ reference }) => !partners.has(reference.key));
  const edited = new Set(histories.filter(({ reference }) => !reference.added).map(({ reference }) => reference.id));
  const rivals = open.flatMap(({ steps }) => steps.flatMap(({ change }) => change.sign.rivals ?? []));
  const untouchedRivals = new Map(rivals.filter(({ id }) => !edited.has(id)).map((rival) => [rival.id, rival]));
  const taken = new Set(partners.values());
  const free = [...surveyed.values()].filter((sign) => !taken.has(sign));
  for (const [earlier, sign] of matchSigns(free, [...open.map((history) => history.decided), ...untouchedRivals.values()])) {
    if (earlier.key) partners.set(earlier.key, sign);
  }
  return partners;
}

/**
 * Find the sign that a history is surely about, if there is one: the same sign with the same id, or one
 * into which the command has copied a step of this history from a corrected file.
 */
function identicalSign({ reference, steps }) {
  const namesake = surveyed.get(reference.id);
  const isSameMoment = !reference.time || reference.time === namesake?.time;
  if (namesake && !reference.added && isSameMoment && hasSameAttributes(originOf(namesake), originOf(reference))) return namesake;
  for (const [index, step] of steps.entries()) {
    const stateThen = () => replayed(reference, [...steps.slice(0, index).filter((each) => !each.isUndone), step]);
    const copy = signsByReviewTime.get(step.at)?.find((sign) => hasSameAttributes(sign, stateThen()));
    if (copy) return copy;
  }
}

/**
 * Number the added signs, and return a Map from their keys to their ids. Each keeps the id that was proposed
 * for it. If an earlier sign has that id, it gets the next free one, which is the same in every browser.
 */
function idsForAdded(references) {
  const [ids, taken] = [new Map(), new Set()];
  const isFree = (id) => !surveyed.has(id) && !taken.has(id);
  const assign = (key, id) => {
    ids.set(key, id);
    taken.add(id);
  };
  for (const { key, id } of references) if (id > header.last_id && isFree(id)) assign(key, id);
  let next = header.last_id + 1;
  for (const { key } of references.filter((reference) => !ids.has(reference.key))) {
    while (!isFree(next)) next += 1;
    assign(key, next);
  }
  return ids;
}
