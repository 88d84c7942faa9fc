"""Users' tables, read and written a batch at a time."""
