"""A model's decisions over HTTP."""
