"""The executor that runs blocks on a Dask cluster. Importing its modules requires the `dask` extra."""
