"""The Elodin port: programs publish tables here, subscribe to the stand's, and command calibration."""
