"""A trained model: features, head, task, metadata, and the file that holds them."""
