"""Is each statement, payslip, bill and identity document the applicant's?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from tamperlens.toolkit.text.names import Likeness, compare_people, holders, is_firm
from tamperlens.toolkit.wording import quoted
from tamperlens_consistency.papers import Paper
from tamperlens_consistency.report import Report

CUE = "name"
TYPES = ("identity", "payslip", "bank_statement", "invoice")  # from the best witness of who the applicant is
MAX_CANDIDATES = 8  # names, or papers, that stand for the applicant


def check(papers: Sequence[Paper], declared: str | None, report: Report) -> None:
    personal = sorted((paper for paper in papers if paper.type in TYPES), key=lambda paper: TYPES.index(paper.type))
    named = [paper for paper in personal if paper.people]
    applicant = declared or _most_named(named)
    if not applicant:
        return
    own = [paper for paper in named if _likeness(paper, [applicant]) == Likeness.SAME]
    # The fullest forms of the name vouch for one who goes by a middle name.
    forms = {name for paper in own for line in paper.people for name in holders(line)}
    fuller = sorted(
        (it for it in forms if compare_people(it, applicant) == Likeness.SAME), key=lambda it: (-len(it), it)
    )
    aliases = [applicant, *(name for name in fuller[:MAX_CANDIDATES] if len(name) > len(applicant))]
    others: dict[tuple[str, ...], list[Paper]] = defaultdict(list)
    agreeing = []
    for paper in personal:
        likeness = _likeness(paper, aliases)
        if likeness == Likeness.SAME or (likeness != Likeness.OTHER_SURNAME and any(map(paper.mentions, aliases))):
            agreeing.append(paper)
        elif paper.people:
            others[paper.type, *paper.people].append(paper)
        elif paper.type != "invoice":  # many bills name nobody
            report.unread("name", paper.noun, "the applicant's")
    if len(agreeing) > (not declared):
        summary = f"{len(agreeing)} files are" if len(agreeing) > 1 else f"The {agreeing[0].title} is"
        report.agree(CUE, f"{summary} in the name of {quoted(applicant)}.", *(it.at("person") for it in agreeing))
    witnesses = list({(paper.type, *paper.people): paper for paper in agreeing}.values())[:MAX_CANDIDATES]
    for group in others.values():
        _report(group, bool(declared), aliases, witnesses, report)


def _likeness(paper: Paper, names: Sequence[str]) -> Likeness:
    return max((compare_people(ours, name) for ours in paper.people for name in names), default=Likeness.UNCLEAR)


def _most_named(papers: Sequence[Paper]) -> str | None:
    """The person whom the most kinds of paper name."""
    names = dict.fromkeys(name for paper in papers for name in holders(paper.people[0]) if not is_firm(name))

    def support(name: str) -> int:
        return len({paper.type for paper in papers if _likeness(paper, [name]) == Likeness.SAME})

    return max(list(names)[:MAX_CANDIDATES], key=support, default=None)


def _report(
    group: Sequence[Paper], declared: bool, aliases: Sequence[str], witnesses: Sequence[Paper], report: Report
) -> None:
    """Reports papers of one kind that all bear one other name."""
    paper, likeness = group[0], _likeness(group[0], aliases)
    subject = f"The {paper.title} is" if len(group) == 1 else f"{len(group)} {paper.noun}s are"
    # An undeclared name is quoted from a file, which the finding must cite.
    sources = [it for it in witnesses if any(aliases[0] in holders(line) for line in it.people)]
    cited = (sources or witnesses)[:1]
    ours = "the applicant is" if declared or not cited else f"the {cited[0].noun} names"
    summary = f"{subject} in the name of {quoted(paper.people[0])}, but {ours} {quoted(aliases[0])}."
    places = [paper.at("person"), *(it.at("person") for it in (*cited, *group[1:]))]
    ask = f"{'an' if paper.noun[0] == 'i' else 'a'} {paper.noun} in the applicant's own name"
    shared = (
        it for it in witnesses for name in paper.people if _likeness(it, [name]) == Likeness.SAME or it.mentions(name)
    )
    if likeness == Likeness.OTHER_SURNAME:
        report.note(CUE, f"{summary} The surname may have changed.", *places, ask="proof of the change of name")
    elif likeness == Likeness.UNCLEAR:
        report.note(CUE, f"{summary} They may be one name, misread or in another script.", *places)
    elif joint := next(shared, None):
        report.note(CUE, f"{summary} Both are named on the {joint.title}.", *places, joint.at("person"))
    elif any(map(is_firm, paper.people)) or is_firm(aliases[0]):
        report.note(CUE, f"{summary} One of them is a firm.", *places, ask="proof of the applicant's tie to the firm")
    elif likeness == Likeness.RELATIVE and paper.type == "invoice":
        report.note(CUE, f"{summary} They share a surname, and may share a home.", *places, ask=ask)
    else:
        score = 0.7 if likeness == Likeness.RELATIVE or paper.type == "invoice" else 0.9
        report.accuse(CUE, summary, *places, ask=ask, score=score, name=paper.people[0], applicant=aliases[0])
