"""Speed and memory, measured on real server processes. Needs Linux, two cores and wrk."""
