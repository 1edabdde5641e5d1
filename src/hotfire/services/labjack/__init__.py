"""The process that streams the LabJack T7s."""
