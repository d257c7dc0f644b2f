"""One module a section. Each has `blocks(study)`, which yields its text, tables and figures."""
