"""Round figures for display."""


def rounded(number: float, digits: int, signed: bool = False) -> str:
    """A figure as text. One that would round to zero keeps its sign, and up to two more digits."""
    if abs(number) < 1e-9:  # all that is left of a sum that should be zero
        return f"{0:.{digits}f}"
    shown = next((n for n in range(digits, digits + 2) if round(number, n)), digits + 2)
    return f"{number:{'+' if signed else ''},.{shown}f}"
