"""A trained model: filters, head, classes, and the file that holds them."""
