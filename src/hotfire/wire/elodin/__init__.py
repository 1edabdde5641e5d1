"""The part of the Elodin 0.16 protocol that Diablo programs use."""
