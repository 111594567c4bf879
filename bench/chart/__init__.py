"""The charts and the tables of the manual, from what nnpool_bench --tsv wrote."""
