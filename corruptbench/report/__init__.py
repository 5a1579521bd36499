"""Statistics, verdicts, tables, figures and the page, all from stored per-image outputs."""
