// The list of signs, with its filter and search. It is virtualized: only the rows in sight exist as elements.

import { hasPlace } from "../earth.js";
import { plural } from "../language/choice.js";
import { reasonsOf } from "../language/reasons.js";
import { dotted, signNumber, stateOf, title } from "../language/wording.js";
import { reveal, startFollowing } from "../map/map.js";
import { listed, narrow, onListChange } from "../state/listing.js";
import { review, select } from "../state/review.js";
import { surveyed } from "../state/survey.js";
import { badgesOf, byId, element, thumbnailOf } from "../widgets.js";
import { settleDrafts } from "./drafts.js";

const ROW_HEIGHT_PIXELS = 64; // It must equal the height of a row in style.css.
const SPARE_ROWS = 5; // This many rows are drawn above and below those in sight, so that scrolling shows no gap.

const [list, rows, filter, search] = ["signs", "rows", "filter", "find"].map(byId);
let scrolledToId;

/** Wire up the list, select its first sign, and give it the keyboard's focus. */
export function startList() {
  filter.querySelector("[value=changes]").hidden = ![...surveyed.values()].some((sign) => sign.change);
  filter.onchange = search.oninput = () => {
    if (settleDrafts()) narrow(filter.value, search.value);
  };
  list.onscroll = drawRows;
  new ResizeObserver(drawRows).observe(list);
  onListChange(update);
  filter.onchange();
  startFollowing();
  list.focus();
}

/** Bring up the panel "list" or "detail". Only a phone hides the other one. */
export function showPanel(name) {
  document.body.dataset.panel = name;
  if (name === "detail") return;
  scrolledToId = undefined;
  update();
}

/** Size the list for its signs, scroll a newly selected sign and the row after it into sight, and draw the rows. */
function update() {
  rows.style.height = `${listed().length * ROW_HEIGHT_PIXELS}px`;
  byId("listed").textContent = plural("{count} sign listed", "{count} signs listed", listed().length);
  if (review.selected && review.selected.id !== scrolledToId) {
    const top = listed().indexOf(review.selected) * ROW_HEIGHT_PIXELS;
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + 2 * ROW_HEIGHT_PIXELS - list.clientHeight), top);
  }
  scrolledToId = review.selected?.id;
  list.setAttribute("aria-activedescendant", `sign-${scrolledToId}`);
  drawRows();
}

/** Draw the rows in sight. A row that stays keeps its element, since a click is lost if its target is replaced. */
function drawRows() {
  const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT_PIXELS) - SPARE_ROWS, 0);
  const inSight = listed().slice(first, first + list.clientHeight / ROW_HEIGHT_PIXELS + 2 * SPARE_ROWS);
  rows.style.paddingTop = `${first * ROW_HEIGHT_PIXELS}px`;
  const wanted = inSight.map((sign, index) => filledRow(sign, first + index));
  for (const row of [...rows.children]) if (!wanted.includes(row)) row.remove();
  wanted.forEach((row, index) => rows.children[index] === row || rows.insertBefore(row, rows.children[index] ?? null));
}

/** Return the row for the sign at this index of the list, reusing its element if it has one. */
function filledRow(sign, index) {
  const row = byId(`sign-${sign.id}`) ?? element("div", { id: `sign-${sign.id}`, role: "option" });
  const facts = element("small", {}, ...badgesOf(sign), dotted(signNumber(sign.id), reasonsOf(sign) ?? sign.traffic_sign));
  row.className = `option ${stateOf(sign)}`;
  Object.assign(row, { ariaSelected: sign === review.selected, ariaPosInSet: index + 1, ariaSetSize: listed().length });
  row.replaceChildren(thumbnailOf(sign), element("b", {}, title(sign)), facts);
  row.onclick = () => {
    showPanel("detail");
    select(sign.id);
    if (hasPlace(sign)) reveal(sign);
  };
  return row;
}
