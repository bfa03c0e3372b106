"""A region as a table: its weights, and the rows that its rules keep out."""
