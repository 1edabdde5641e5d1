"""Jobs over many runs, on Dask."""
