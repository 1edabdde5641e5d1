"""The numbered records of everything that happens on a stand."""
