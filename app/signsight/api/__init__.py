"""The HTTP side: routes, errors, limits and metrics. Knows no pixels."""
