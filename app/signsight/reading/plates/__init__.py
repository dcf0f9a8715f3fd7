"""Read supplementary plates. A plate is understood only if all of its ink is accounted for."""
