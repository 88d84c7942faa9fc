"""Attributions as highlighted text, for HTML and terminals, and as JSON."""
