"""GPS input: reading tracks, removing bad fixes, smoothing the route, and reading camera clocks."""
