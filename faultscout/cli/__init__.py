"""The `faultscout` command. Its modules import the engines only when a command runs."""
