"""The thrust controller and its tables. No I/O."""
