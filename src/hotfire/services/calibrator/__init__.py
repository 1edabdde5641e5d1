"""The calibrator's process, and a terminal's way to the store. Others reach it by `calibrator_link`."""
