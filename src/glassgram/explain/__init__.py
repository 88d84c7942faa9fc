"""Splitting scores into words and phrases, and showing the result."""
