"""Times dq beside Polars, DuckDB and DataFusion. `benches/run` starts it."""
