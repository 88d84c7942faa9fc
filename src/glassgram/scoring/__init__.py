"""From texts to decisions, in the same way for every interface."""
