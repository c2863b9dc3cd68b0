"""A result's JSON, the names of its files, and the record of what was written."""
