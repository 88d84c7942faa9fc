"""Attributions, reasons, reason codes and counterfactuals."""
