"""Compares the facts that were read with the true ones."""

import re
import unicodedata
from collections import Counter, defaultdict


def essence(value):
    """A value without its letter case, accents, spaces and punctuation, but with an amount's sign."""
    text = unicodedata.normalize("NFKD", str(value).casefold())
    return text if re.fullmatch(r"-?\d+\.\d+", text) else re.sub(r"[\W_]", "", text)


def is_right(name, value, true):
    if name == "person":  # in any order, and with or without a title
        words, true_words = ({essence(word) for word in it.split()} for it in (value, true))
        return true_words <= words and len(words - true_words) <= 1
    if name == "account" and re.search(r"^\d{4}$|[*xX•.…]{2}", value):  # printed only in part
        return essence(true).endswith(essence(value)[-4:])
    return essence(value) == essence(true)


class Tally:
    """Counts, for each name, the true values that were read rightly, read wrongly, or left out."""

    def __init__(self):
        self.fields = defaultdict(Counter)
        self.transactions = Counter()

    def add(self, read, truth):
        """Both give a list of values for each name. Returns a line for each mistake."""
        mistakes = []
        for name, true in truth.items():
            given = read.get(name, [])
            if name == "transaction":
                mistakes += self._add_transactions(given, true)
                continue
            is_found = bool(given) and any(is_right(name, given[0], it) for it in true)
            is_found &= name != "person" or all(any(is_right(name, it, each) for it in given) for each in true)
            self.fields[name]["right" if is_found else "wrong" if given else "left out"] += 1
            mistakes += [] if is_found else [f"{name}: {given} for {true}"]
        return mistakes

    def _add_transactions(self, given, true):
        read, real = (Counter((it["date"], it["amount"]) for it in each) for each in (given, true))
        self.transactions.update(right=(read & real).total(), read=read.total(), true=real.total())
        return [] if read == real else [f"transaction: {list(read - real)[:4]} for {list(real - read)[:4]}"]

    def __str__(self):
        counts = sum(self.fields.values(), Counter())
        wrong = counts["wrong"] / max(1, counts["right"] + counts["wrong"])
        right = counts["right"] / max(1, counts.total())
        line = f"{right:.1%} of {counts.total()} fields; {wrong:.1%} of those given wrong"
        if self.transactions["true"]:
            f1 = 2 * self.transactions["right"] / (self.transactions["read"] + self.transactions["true"])
            line += f"; F1 {f1:.4f} on {self.transactions['true']} transactions"
        short = [f"{name} {it['right']}/{it.total()}" for name, it in self.fields.items() if it["right"] < it.total()]
        return f"{line}\n    {', '.join(short)}" if short else line
