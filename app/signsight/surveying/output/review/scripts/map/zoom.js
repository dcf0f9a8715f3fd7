// Leaflet's zoom buttons, labelled in the page's language.

import { t } from "../language/choice.js";

/** Build the control with the two buttons. */
export const zoomButtons = () => L.control.zoom({ zoomInTitle: t("Zoom in"), zoomOutTitle: t("Zoom out") });
