"""Metrics and tests of a model. They return numbers; `report` has the prose."""
