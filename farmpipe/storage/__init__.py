"""Write and read results as Parquet and TSV."""
