"""The client of a LabJack T7, with no socket and no clock."""
