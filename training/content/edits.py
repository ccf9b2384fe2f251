"""The ways in which a forger changes one printed amount."""

import re

EDITS = ("first digit", "added digit", "two digits", "retyped")


def altered(text, edit, rng):
    """The text with its number changed, and its separators and currency kept."""
    places = [match.start() for match in re.finditer(r"\d", text)]
    if edit == "added digit":
        return f"{text[: places[0]]}{rng.randint(1, 9)}{text[places[0] :]}"
    characters = list(text)
    for at in {"first digit": places[:1], "two digits": places[:2], "retyped": places}[edit]:
        characters[at] = rng.choice([digit for digit in "0123456789"[at == places[0] :] if digit != text[at]])
    return "".join(characters)


def forge(sheets, edit, rng, roles=None):
    """Alters one amount of the first page, or else of any, in place. Returns its cell and its old text."""
    amounts = [it for it in sheets.cells if it.role and (roles is None or it.role in roles)]
    cell = rng.choice([it for it in amounts if it.page == 0] or amounts)
    was = cell.text
    cell.text = altered(was, edit, rng)
    if edit == "added digit":  # keep the thousands in threes
        separator = next((it for other in amounts for it in re.findall(r"\d([.,' ])\d{3}\b", other.text)), "")
        cell.text = re.sub(r"(?<![\d.,])(\d)(\d{3})\b", rf"\1{separator}\2", cell.text, count=1)
    return cell, was
