"""From stored per-image outputs to numbers (analysis/), then text/, figures/ and page/."""
