"""Readers that turn user files into typed Arrow columns.

`file`, `archive` and `text_stream` provide the bytes. `formats` chooses a `TableReader` for them. `cells`, `numbers`
and `times` parse its raw columns, a whole column at a time, and `rows` records the rows that are skipped.
"""
