"""A simulated stand: boards, plumbing and scenarios."""
