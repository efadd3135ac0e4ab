"""CSV, Parquet and Excel files, as people save them."""
