"""Journal records to timed, calibrated columns."""
