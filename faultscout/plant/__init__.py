"""What the `plant` commands do, between users' files and the models of `gcdt_core`."""
