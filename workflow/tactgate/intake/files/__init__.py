"""Read tables from Parquet, CSV, JSON Lines and workbook files."""
