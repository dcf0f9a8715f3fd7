"""Self-contained HTML pages about a model or a comparison."""
