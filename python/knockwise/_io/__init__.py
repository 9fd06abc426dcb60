"""Files: reading tables, genotypes and summary statistics as they are, and writing safely."""
