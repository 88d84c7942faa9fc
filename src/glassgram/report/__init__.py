"""Figures and pages. They format results and compute nothing."""
