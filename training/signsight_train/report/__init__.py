"""Reports on a model or a comparison: self-contained HTML pages, metrics.json and mistakes.csv."""
