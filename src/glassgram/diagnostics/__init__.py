"""What a model learned, and where it goes wrong."""
