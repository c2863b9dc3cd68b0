"""Writing results into a folder, without loss of what is there."""
