"""Tells, by what a file says, the matches that honest people have: an issuer's inserts, a joint account, a reissue."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from tamperlens import Candidate, Exhibit, Facts, Page, PageSummary
from tamperlens.toolkit.facts import FACTS
from tamperlens.toolkit.text.numbers import amounts_in
from tamperlens.toolkit.text.rows import rows_from
from tamperlens_reuse.landmarks import Landmarks, Trait
from tamperlens_reuse.matching import Match

COMMON_FROM = 5  # other parties' copies of a born-digital page or picture that is about nobody, such as a price list
MIN_FACTS_ON_A_LATER_PAGE = 3

_ACCOUNTS, _BILLS = ("bank_statement", "payslip"), ("invoice", "receipt")
_PERSONAL = {"person", "account", "number", "total", "transaction", "closing_balance", "gross_pay", "net_pay"}


def without_inserts(page: PageSummary, own: Landmarks, matches: Mapping[Candidate, Match]) -> dict[Candidate, Match]:
    """The matches, less those of an advert, a price list or a page of terms that an issuer sends to everybody."""
    published = [it for it in matches if Trait.PUBLISHED in own.traits & Landmarks.of(it.fingerprint).traits]
    if not published:
        return dict(matches)
    kind, personal = page.extract(FACTS).text("type"), (page.exhibit or page.load()).cached(_personal_facts)
    is_common = sum(it.same_party is False and not matches[it].differences for it in published) >= COMMON_FROM
    if here := personal[page.number, page.part]:
        # Two customers' last pages may differ in nothing but a balance.
        is_bare = kind in _ACCOUNTS and page.number > 1 and here < MIN_FACTS_ON_A_LATER_PAGE
        inserts = [it for it in published if is_bare and matches[it].differences]
    elif page.rendered:
        is_enclosed = bool(personal) if kind in _ACCOUNTS + _BILLS else is_common
        inserts = published if is_enclosed and not _is_a_document_itself(page) else []
    else:  # A garage's invoice may show the damage, but no statement does.
        inserts = published if kind in _ACCOUNTS or is_common else []
    return {it: match for it, match in matches.items() if it not in inserts}


def is_of_joint_account(page: PageSummary, own: Landmarks) -> bool:
    """Whether it is a statement or a periodic bill of two holders. A couple's repair bill may be claimed twice."""
    facts = page.extract(FACTS) if Trait.DOCUMENT in own.traits else Facts()
    is_account = facts.text("type") == "bank_statement" or (facts.text("type") == "invoice" and facts.all("period_end"))
    return bool(is_account) and len({fact.value for fact in facts.all("person")}) > 1


def records_a_payment(page: PageSummary, match: Match) -> bool:
    """Whether two issues of a bill differ as a payment makes them: what is due falls to 0, or by what was paid."""
    if match.one_capture or not match.differences or page.extract(FACTS).text("type") in _ACCOUNTS:
        return False
    read = [[amounts_in(rows_from(text)) for text in difference.texts or ("",)] for difference in match.differences]
    if any(len(amounts) != 1 for both in read for amounts in both):
        return False
    values = [(here[0].size, there[0].size) for here, there in read]
    return 0 in values[0] if len(values) == 1 else sum(here - there for here, there in values) == 0


def _is_a_document_itself(page: PageSummary) -> bool:
    """One file may bundle several bills, of which its facts tell only the first."""
    return len({fact.name for fact in FACTS.function(None, [page.load().summary(FACTS.requires)])} & _PERSONAL) > 1


def _personal_facts(file: Exhibit | Page) -> Counter[tuple[int | None, int]]:
    """How many facts about somebody each picture has, by its page and part."""
    return Counter((fact.page, fact.part) for fact in file.extract(FACTS) if fact.name in _PERSONAL)
