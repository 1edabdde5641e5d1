"""From a sensor's code to its value."""
