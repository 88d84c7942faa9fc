"""Figures and pages. They format results, which `assembly` gathers from the diagnostics."""
