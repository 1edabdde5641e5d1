"""The state-script language. No I/O."""
