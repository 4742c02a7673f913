"""A level file while it is being edited: its text, its history and what is wrong with it."""
