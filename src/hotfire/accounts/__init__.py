"""Who may use a server: accounts, their passwords and tokens, and sessions."""
