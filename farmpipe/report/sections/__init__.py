"""The parts of the page. A section has `blocks(study)`, which yields text, tables and figures."""
