"""The validation report, and figures."""
