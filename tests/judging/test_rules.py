import pytest
from hypothesis import given
from hypothesis import strategies as st

import tamperlens
from harness.pictures import drain, json_lines, picture, run, submit
from tamperlens import WrongCall
from tamperlens.config.plans import Request
from tamperlens.screening import heatmaps
from tamperlens.screening.judging import rules
from tamperlens.services import policy
from tamperlens.services.ingest.submission import Submission
from tamperlens.store.policy import file_verdicts
from tamperlens.store.results import arrays
from tamperlens.store.reviews import decisions
from tests.framework.test_attachments import bundle


def rule(when, then, name="Ours"):
    return f'[[rule]]\nname = "{name}"\nwhen = {{ {when} }}\nthen = "{then}"\n'


def changes(found):
    return [(change.subject, change.was, change.verdict, change.rules) for change in found]


@pytest.fixture
def screened(store, tmp_path):
    submit(store, picture(tmp_path / "red.png", red=True), picture(tmp_path / "plain.png", 1))
    drain(store)
    return lambda: tamperlens.case("case")


def test_trying_a_rule_lists_what_applying_it_changes_and_changes_nothing(store, screened):
    text, before = rule('analyzer = "R*"', "note"), screened()
    expected = [(subject, "suspicious", "no_traces", ["Ours"]) for subject in ("file", "case")]
    assert changes(policy.try_rules(store, text)) == expected
    assert screened() == before
    assert changes(policy.apply_rules(store, text, "ada")[1]) == expected
    red = screened().exhibits[0]
    (finding,) = (finding for result in red.results for finding in result.findings if result.analyzer == "red")
    assert (red.verdict, red.evidence, red.rules, finding.note, finding.rule) == (
        "no_traces",
        [],
        ["Ours"],
        True,
        "Ours",
    )
    with store.read() as connection:
        assert 0 < arrays.page_map(connection, red, red.pages[0]).max() < heatmaps.MARKED
    assert policy.apply_rules(store, "", "ada")[0] == 2
    assert screened() == before


def test_new_files_are_judged_by_the_rules_in_force(store, tmp_path):
    policy.apply_rules(store, rule('kind = ["photo", "document"]', "ask", "Originals only"), "ada")
    plain, red = tamperlens.scan([picture(tmp_path / "a.png"), picture(tmp_path / "b.png", red=True)])
    assert (plain.verdict, red.verdict) == ("inconclusive", "suspicious") and "Originals only" in plain.unchecked[0]


def test_a_dismissal_stands_when_its_file_is_cleared_and_ends_when_it_becomes_suspicious(store, screened):
    def standing():
        with store.read() as connection:
            return [decisions.by_exhibit(connection)[each.id][0].standing for each in screened().exhibits]

    for exhibit in screened().exhibits:
        decisions.decide(store, exhibit.id, "rita", "dismissed", "")
    policy.apply_rules(store, rule('analyzer = "red"', "note"), "ada")
    assert standing() == [True, True]
    policy.apply_rules(store, rule('kind = "*"', "alarm"), "ada")
    assert standing() == [False, False]
    assert [finding.rule for finding in screened().exhibits[1].evidence] == ["Ours"]


def test_a_rule_reaches_a_container_through_its_attachment(trial_steps, store, tmp_path):
    submit(store, bundle(tmp_path / "mail", picture(tmp_path / "a.png", red=True)))
    drain(store)
    text = rule('analyzer = "red"', "note")
    tried = changes(policy.try_rules(store, text))
    assert [change[0] for change in tried] == ["file", "file", "case"]
    assert changes(policy.apply_rules(store, text, "ada")[1]) == tried
    assert {exhibit.verdict for exhibit in tamperlens.case("case").exhibits} == {"no_traces"}


def test_a_rule_reaches_a_cases_own_finding(trial_cases, store, tmp_path):
    list(Submission(store, "case", Request(), declared={"total": "2"}).take_paths([picture(tmp_path / "a.png")]))
    drain(store)
    _, changed = policy.apply_rules(store, rule('analyzer = "levels", cue = "total"', "ask"), "ada")
    case = tamperlens.case("case")
    assert changes(changed) == [("case", "suspicious", "inconclusive", ["Ours"])]
    assert (case.findings[0].note, case.findings[0].rule) == (True, "Ours") and "Ours" in case.unchecked[0]


def test_the_commands_try_apply_and_show_rules(trial, tmp_path):
    run("scan", picture(tmp_path / "red.png", red=True))
    (file := tmp_path / "rules.toml").write_text(text := rule('analyzer = "red"', "note"), encoding="utf-8-sig")
    assert [line["verdict"] for line in json_lines(run("rules", "try", file, "--json").stdout)] == ["no_traces"] * 2
    assert "Version 1" in run("rules", "apply", file).stderr
    file.write_text(rule('isuer = "x"', "note"))
    assert "Did you mean 'issuer'?" in run("rules", "apply", file, expect=2).stderr
    assert run("rules", "show").stdout == text and "Rule: Ours" in run("results").stdout


def test_calibrating_sets_the_share_of_honest_files_that_are_flagged(trial, tmp_path):
    for seed in range(10):
        picture(tmp_path / "honest" / f"{seed}.png", seed, red=seed < 3)
    (before,) = tamperlens.scan(tmp_path / "honest/0.png", case="case")
    assert "at least 99" in run("calibrate", tmp_path / "honest", expect=2).stderr
    run("calibrate", tmp_path / "honest", "--false-alarms", 0.2)
    assert (before.verdict, tamperlens.case("case").verdict) == ("suspicious", "no_traces")
    run("calibrate", "--reset")
    assert tamperlens.case("case").exhibits == [before]


def test_calibrating_from_the_history_takes_dismissed_and_cleared_files_alone(store, screened):
    def files():
        honest = file_verdicts.honest_screenings(store, ())
        return sum(policy.calibrate(policy.in_force(store), honest, 0.5).files.values())

    assert files() == 1
    decisions.decide(store, screened().exhibits[0].id, "rita", "dismissed", "")
    assert files() == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[rule]\n", "not valid TOML"),
        ("[[rules]]\n", "'rules'"),
        (rule('cue = "x"', "silence"), "Rule 1 .'Ours'.*silence"),
        (rule("", "note"), "needs conditions"),
        (rule("total = 5", "note"), "quotation marks"),
        (rule('origin = "camra"', "ask"), "Did you mean 'camera'"),
        (rule('cue = "x"', "note") * 2, "Rule 2.*same name"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(WrongCall, match=said):
        rules.parse(text)


@given(st.text("aB [?]ß", min_size=1).map(str.strip).filter(bool), st.text("xy "), st.text("xy "))
def test_only_the_star_is_special_and_letter_case_is_ignored(name, before, after):
    (parsed,) = rules.parse(rule(f'issuer = "*{name}*"', "note"))
    assert parsed.fits_file({"issuer": ["other", f"{before}{name.upper()}{after}"]})
    assert not parsed.fits_file({"issuer": [f"{before}-{after}"]}) and not parsed.fits_file({})
