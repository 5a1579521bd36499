"""Yuan & Neubauer's variational inference (section 3.3, 3.4 and the appendix), on batches."""
