"""The report's sections: each turns diagnostics into tables, findings and prose."""
