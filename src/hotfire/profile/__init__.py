"""A profile folder to one frozen Profile, and its findings."""
