"""The checkout's results as a run keeps them, and the checks that are worked out from its recording."""
