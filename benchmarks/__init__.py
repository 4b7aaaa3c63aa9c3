"""The papers' tables, the size and latency trade-off, and comparisons with peers."""
