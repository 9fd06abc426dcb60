"""Words, tables, figures and pages, which know no result class."""
