"""Users' texts and labels: checking, splitting, sampling and finding duplicates."""
