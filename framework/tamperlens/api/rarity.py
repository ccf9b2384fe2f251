"""Says a rarity in words."""

# No medium has more reference files than this, so no figure is given for anything rarer.
MEASURED_TO = 1000


def rarity_sentence(rarity: int | None) -> str | None:
    """Such as "About 1 honest file in 400 shows as much." None where the rarity is not known."""
    if rarity is None:
        return None
    if rarity < 2:
        return "Most honest files show as much."
    if rarity > MEASURED_TO:
        return f"Fewer than 1 honest file in {MEASURED_TO:,} is expected to show as much."
    return f"About 1 honest file in {round(rarity, 1 - len(str(rarity))):,} shows as much."
