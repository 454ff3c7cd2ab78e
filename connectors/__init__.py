"""Settings and a cursor in, Arrow batches out. Nothing here depends on the warehouse or on Prefect."""
