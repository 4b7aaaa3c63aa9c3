"""The two halves of `faultscout demo`."""
