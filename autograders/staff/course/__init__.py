"""A course folder as the commands see it: its settings, its language and its assignments."""
