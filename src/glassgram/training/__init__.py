"""One fit: from texts and labels to a calibrated model."""
