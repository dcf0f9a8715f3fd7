"""GPS tracks, camera clocks, and the smoothed route that a vehicle took."""
