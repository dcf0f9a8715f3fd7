// The review page's entry point. Importing a panel or a map layer wires it to the review's state.
// Each of them draws itself from that state, and changes it only through the actions.

import "./language/choice.js";
import "./map/basemap.js";
import "./map/dots.js";
import "./map/handles.js";
import "./map/limits.js";
import "./map/pins.js";
import "./panels/detail.js";
import "./panels/header.js";
import "./panels/keys.js";
import "./dialogs/unrecognized.js";
import { startList } from "./panels/list.js";

startList();
