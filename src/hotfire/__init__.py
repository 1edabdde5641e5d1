"""Software that runs a liquid rocket test stand."""
