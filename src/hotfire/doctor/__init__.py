"""What would spoil a test day. Nothing here sends a packet or changes a setting."""
