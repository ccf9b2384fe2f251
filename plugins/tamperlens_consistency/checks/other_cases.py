"""Has somebody else handed in these transactions, this account or this document? No finding quotes the other case."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from zlib import crc32

from tamperlens import CaseExhibit, Fact
from tamperlens.toolkit.text.look_alikes import as_digits
from tamperlens.toolkit.text.names import Likeness, firm_key, holders, same_firm
from tamperlens_consistency.papers import Account, Paper, Statement, papers_of
from tamperlens_consistency.report import Report

RUN = 4  # consecutive amounts that make one key
RUNS_KEPT = 12  # those with the least hashes, so that two copies keep the same ones
MIN_SHARED, MIN_SHARED_UNDATED = 5, 8  # different amounts that are not round
MAX_NATIONAL_DIGITS = 16
MIN_DIGITS = 4  # of a document's number
_JOINT = re.compile(r"(?i)\b(?:joint|gemeinschaftskonto|conjunta|cointestat|cotitular|en/of|gezamenlijk)")


def keys(paper: Paper) -> Iterator[str]:
    number, issuer = _number(paper), "".join(firm_key(paper.issuer or ""))[:6]
    if isinstance(paper, Statement):
        yield from (f"account {account.ending[-8:]}" for account in _whole_accounts(paper))
        amounts = [abs(entry.amount) for entry in paper.entries if entry.amount % 1]
        runs = (sorted(set(amounts[at : at + RUN])) for at in range(len(amounts)))
        texts = {"amounts " + " ".join(f"{amount:.2f}" for amount in run) for run in runs if len(run) == RUN}
        yield from sorted(texts, key=lambda text: (crc32(text.encode()), text))[:RUNS_KEPT]
    elif paper.type == "identity" and number:
        yield f"identity {number}"
    elif paper.type == "invoice":
        # Many firms have an invoice 1001, so a number alone would find the wrong ones.
        yield from (f"customer {account.ending} of {issuer}" for account in _whole_accounts(paper) if issuer)
        if number and issuer:
            yield f"invoice {number} from {issuer}"
        if number and (total := paper.facts.amount("total")):
            yield f"invoice {number} for {total:.2f}"


def _whole_accounts(paper: Paper) -> list[Account]:
    """Its main account. A statement may print the bank's own, or a payee's, further on."""
    return [account for account in paper.accounts[:1] if account.whole]


def _number(paper: Paper) -> str | None:
    number = re.sub(r"[\W_]", "", paper.facts.text("number") or "").upper()
    return as_digits(number) if sum(map(str.isdigit, number)) >= MIN_DIGITS else None


def check(papers: Sequence[Paper], one_applicant: bool, report: Report) -> None:
    @cache
    def by_key(exhibit: CaseExhibit) -> dict[str, Paper]:
        return {key: paper for paper in papers_of(exhibit) for key in keys(paper)}

    for paper in (paper for paper in papers if paper.exhibit.earlier):
        notes, own = [], sorted(keys(paper))
        found = ((it, by_key(it.exhibit).get(key)) for it in paper.exhibit.earlier for key in own if key in it.keys)
        matches = Counter((earlier, other) for earlier, other in found if other)
        for (earlier, other), _ in matches.most_common():
            if not (shared := _shared(paper, other)):
                continue
            cue, what, ours, theirs = shared
            places = paper.at(ours), other.at(theirs)
            whose = "Another party's earlier case" if earlier.other_party else "An earlier case"
            summary = f"{whose} holds {what} as the {paper.title}"
            # Numbers repeat among specimens and blank forms, so they count only in somebody's application.
            counts = one_applicant or cue == "same-transactions"
            # An account outlives a change of surname. One document in two parties' cases is not explained by it.
            may_be_renamed = cue == "same-account" or not earlier.other_party
            if counts and _under_another_name(paper, other, may_be_renamed):
                ask = f"the {paper.noun} straight from its issuer"
                report.accuse(cue, f"{summary}, under another name.", *places, ask=ask, score=0.95)
                break
            if earlier.other_party:
                is_joint = len(paper.people) > 1 or any(len(holders(line)) > 1 for line in paper.people)
                why = "It has joint holders." if is_joint else "The two parties may be one person, or joint holders."
                notes.append((cue, f"{summary}. {why}", places))
        else:
            for cue, summary, places in notes[:1]:
                report.note(cue, summary, *places)


def _shared(paper: Paper, other: Paper) -> tuple[str, str, Fact | str, Fact | str] | None:
    """The cue and the words for what two files have in common, and where it stands on each."""
    if paper.type != other.type:
        return None
    issuers_differ = paper.issuer and other.issuer and not same_firm(paper.issuer, other.issuer)
    same_issuer = paper.issuer and other.issuer and not issuers_differ
    if isinstance(paper, Statement) and isinstance(other, Statement) and (twins := _same_transactions(paper, other)):
        return "same-transactions", "the same transactions", *twins
    for ours, theirs in zip(_whole_accounts(paper), _whole_accounts(other), strict=False):
        # Two banks may give out one national number, but not one IBAN.
        is_iban = min(len(ours.ending), len(theirs.ending)) > MAX_NATIONAL_DIGITS
        if ours.fits(theirs) and (same_issuer if paper.type == "invoice" else is_iban or not issuers_differ):
            return "same-account", "the same account number", "account", "account"
    if isinstance(paper, Statement) or not _number(paper) or _number(paper) != _number(other):
        return None
    if paper.type == "invoice":
        same_total = paper.facts.first("total") and paper.facts.amount("total") == other.facts.amount("total")
        same_year = paper.day and other.day and paper.day.year == other.day.year  # many firms count anew each year
        if not ((same_issuer and (same_year or same_total)) or (same_total and paper.day == other.day)):
            return None
    return "same-document", "the same document number", "number", "number"


def _same_transactions(one: Statement, other: Statement) -> tuple[Fact, Fact] | None:
    """A pair of like entries, if most of one statement's are on the other. Round sums and tariffs recur everywhere."""
    ours, theirs = ({it.amount: it for it in paper.entries if it.amount % 1} for paper in (one, other))
    shared = [(entry, theirs[amount]) for amount, entry in ours.items() if amount in theirs]
    dated = [pair for pair in shared if pair[0].day == pair[1].day]
    fewest = min(len(ours), len(theirs))
    if len(dated) >= max(MIN_SHARED, fewest / 4) or len(shared) >= max(MIN_SHARED_UNDATED, fewest * 2 / 3):
        first, second = (dated or shared)[0]
        return first.fact, second.fact
    return None


def _under_another_name(paper: Paper, other: Paper, may_be_renamed: bool) -> bool:
    if not (paper.people or other.people) or any(_JOINT.search(line) for it in (paper, other) for line in it.heading):
        return False
    alike = (Likeness.SAME, Likeness.UNCLEAR, *[Likeness.OTHER_SURNAME] * may_be_renamed)
    if paper.people and other.people and paper.likeness(other) in alike:
        return False
    if not (paper.people and other.people) and (paper.by_ocr or other.by_ocr):
        return False  # a screenshot may have been cropped below the name
    return not any(map(other.mentions, paper.people)) and not any(map(paper.mentions, other.people))
