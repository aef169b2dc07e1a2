"""How a command says no."""


class Refusal(Exception):
    """One sentence that names the cause and, where there is one, the way out."""
