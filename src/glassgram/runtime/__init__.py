"""What the rest stands on: compiling, vector arithmetic, threads and whole-file writes."""
