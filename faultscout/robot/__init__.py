"""What the `robot` commands do with users' logs."""
