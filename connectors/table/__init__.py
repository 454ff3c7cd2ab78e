"""Interactions from any table: delimited text, Parquet, JSON or a workbook, in one file or many."""
