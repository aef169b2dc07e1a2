"""Speed and memory, measured on generated classes. `docs/speed.md` has the figures."""
