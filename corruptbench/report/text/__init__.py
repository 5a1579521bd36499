"""The report as sentences, tables and CSV files."""
