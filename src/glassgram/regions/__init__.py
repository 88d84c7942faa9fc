"""A ReLU head's linear regions: listing them, and making them few."""
