import html
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from harness.pictures import drain


@pytest.fixture
def filled(site):
    files = {f"{n}.png": site.png(n) for n in range(4)}
    files |= {"Квитанция.png": site.png(red=True, size=(128, 96)), "100%.png": site.png(red=True), "broken.png": b"x"}
    site.screened(files, reference="Harbour Street")
    return site


def listed(site, **query):
    return site.reviewer.get("/api/v1/exhibits", params=query).json()


def names(site, **query):
    return [exhibit["file"] for exhibit in listed(site, **query)["exhibits"]]


RANKED = ["100%.png", "Квитанция.png", "3.png", "2.png", "1.png", "0.png", "broken.png"]


def test_the_worklist_is_ranked_and_paged_through_ties(filled):
    seen, query = [], {"limit": 2}
    while (page := listed(filled, **query))["next"]:
        seen += page["exhibits"]
        query["cursor"] = page["next"]
    assert [exhibit["file"] for exhibit in seen + page["exhibits"]] == RANKED


@pytest.mark.parametrize("few", [1, 2000])
def test_the_worklist_is_searched_and_filtered(filled, monkeypatch, few):
    monkeypatch.setattr("tamperlens.store.cases.search._FEW", few)
    top = listed(filled)["exhibits"][0]
    assert names(filled, q="%") == names(filled, q=top["sha256"]) == names(filled, q=top["id"]) == ["100%.png"]
    assert names(filled, q="квитанция") == ["Квитанция.png"]
    assert names(filled, q="harbour") == names(filled, since="2020-01-01T00:00Z", related=False) == RANKED
    assert names(filled, q="street 2.png harbour") == ["2.png"]
    assert names(filled, q="harbour nothing") == names(filled, since="2999-01-01T00:00Z") == []
    assert names(filled, q="nothing") == names(filled, family="none") == []
    assert (names(filled, verdict="suspicious"), names(filled, state="failed")) == (RANKED[:2], RANKED[-1:])


def test_decisions_are_kept_beside_the_verdict_and_each_other(filled):
    top = listed(filled)["exhibits"][0]
    assert filled.decide(top, "referred").status_code == 201
    filled.decide(top, "dismissed", "A red sticker.")
    after = filled.clerk.get(f"/api/v1/exhibits/{top['id']}").json()
    assert after["verdict"] == "suspicious"
    assert [(r["decision"], r["note"], r["reviewer"], r["standing"]) for r in after["reviews"]] == [
        ("dismissed", "A red sticker.", "reviewer", True),
        ("referred", "", "reviewer", False),
    ]
    assert [names(filled, review=which) for which in ("dismissed", "referred", "none")] == [RANKED[:1], [], RANKED[1:]]


def test_a_decision_stands_until_a_new_screening_has_another_outcome(filled):
    top = listed(filled)["exhibits"][0]
    filled.reviewer.post(f"/api/v1/exhibits/{top['id']}/screen-again")
    assert filled.exhibit(top)["rescreening"]
    assert filled.decide(top, screening=top["screening"]).status_code == 201
    drain(filled.store)
    assert (filled.exhibit(top)["screening"], names(filled, review="confirmed")) == (top["screening"], RANKED[:1])
    filled.screen_again_blind_to_red(top)
    assert [review["standing"] for review in filled.exhibit(top)["reviews"]] == [False]
    late = filled.decide(top, screening=top["screening"])
    assert (late.status_code, len(filled.exhibit(top)["reviews"])) == (409, 1)


def test_a_decision_is_recorded_once_and_displaces_none_unseen(site):
    [exhibit] = site.screened({"a.png": site.png()})["exhibits"]
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: site.decide(exhibit, replaces="none").json(), range(4)))
    assert site.exhibit(exhibit)["reviews"] * 4 == answers
    for replaces, status in (("none", 409), ("0" * 32, 409), (answers[0]["id"], 201)):
        assert site.decide(exhibit, "dismissed", client=site.admin, replaces=replaces).status_code == status
    assert site.decide(exhibit, replaces="none").status_code == 409
    assert [review["reviewer"] for review in site.exhibit(exhibit)["reviews"]] == ["admin", "reviewer"]


def test_a_file_with_no_result_yet_cannot_be_decided(sqlite_site):
    [exhibit] = sqlite_site.case(sqlite_site.opened({"a.png": b"a"}))["exhibits"]
    assert "still being screened" in sqlite_site.decide(exhibit).json()["detail"]


def test_a_submitter_cannot_unseat_a_decision_by_sending_the_file_again(sqlite_site):
    site, file = sqlite_site, {"a.png": sqlite_site.png(9)}
    for family in "ab":
        site.post({f"{n}.png": site.png(n) for n in range(3)}, site.admin, "/api/v1/families", family=family)
    case = site.screened(file, family="a")
    site.decide(case["exhibits"][0])
    path = f"/api/v1/cases/{case['id']}/files"
    assert [site.post(file, path=path, family=family).status_code for family in ("a", "", "b")] == [202, 202, 422]
    [exhibit] = site.case(case["id"])["exhibits"]
    assert (exhibit["state"], exhibit["reviews"][0]["standing"]) == ("done", True)


def test_next_and_previous_keep_to_the_chosen_list(filled):
    first, second = listed(filled, verdict="suspicious")["exhibits"]

    def go(exhibit, direction):
        path = f"/exhibits/{exhibit['id']}/{direction}?verdict=suspicious"
        return filled.reviewer.get(path, follow_redirects=False).headers["location"].partition("?verdict=suspicious")[0]

    assert (go(first, "next"), go(second, "previous")) == (f"/exhibits/{second['id']}", f"/exhibits/{first['id']}")
    assert go(second, "next") == go(first, "previous") == "/"


def decide_all(site, address):
    """Decides file after file as Enter does, from the page at this address. Gives their names in order."""
    decided = []
    while (url := urlsplit(address)).path.startswith("/exhibits/"):
        exhibit = site.exhibit({"id": url.path.rpartition("/")[2]})
        assert site.decide(exhibit).status_code == 201
        decided.append(exhibit["file"])
        address = site.reviewer.get(f"{url.path}/next?{url.query}&undecided=true", follow_redirects=False).headers[
            "location"
        ]
    return decided


def row_link(site, name):
    return html.unescape(re.search(f'href="([^"]+)"><bdi>{name}<', site.reviewer.get("/").text)[1])


def test_enter_passes_over_no_file_after_one_was_opened_while_it_was_queued(site):
    site.opened({"a.png": site.png(), "red.png": site.png(red=True), "b.png": site.png(1)})
    link = row_link(site, "a.png")
    drain(site.store)
    assert decide_all(site, link) == ["a.png", "red.png", "b.png"]


def test_enter_passes_over_no_file_after_the_case_was_screened_again(filled):
    link = row_link(filled, RANKED[0])
    filled.reviewer.post(f"/api/v1/cases/{listed(filled)['exhibits'][0]['case_id']}/screen-again")
    drain(filled.store)
    assert sorted((decided := decide_all(filled, link))[:2]) == sorted(RANKED[:2])
    assert sorted(decided) == sorted(RANKED)


def test_enter_goes_on_from_the_top_when_it_reaches_the_end(filled):
    assert decide_all(filled, row_link(filled, RANKED[3])) == RANKED[3:] + RANKED[:3]


def test_the_way_back_to_a_long_list_leads_to_the_files_row_or_the_next(filled, monkeypatch):
    monkeypatch.setattr("tamperlens.server.pages.navigation.ROWS", 3)
    monkeypatch.setattr("tamperlens.server.pages.navigation._ROWS_ABOVE", 1)
    exhibits = listed(filled)["exhibits"]
    filled.decide(exhibits[4])
    for query, row in (("", 4), ("review=none", 5)):
        answer = filled.reviewer.get(f"/exhibits/{exhibits[4]['id']}/list?{query}")
        assert answer.url.fragment == f"file-{exhibits[row]['id']}"
        assert re.search(r'id="file-(\w+)"', answer.text)[1] == exhibits[3]["id"]


def test_cases_are_paged_across_verdicts_searched_and_kept_from_other_submitters(site, monkeypatch):
    monkeypatch.setattr("tamperlens.server.pages.lists.ROWS", 2)
    for seed, reference in enumerate(("red one", "clean one", "red two", "red three", "clean two")):
        case = site.screened({"a.png": site.png(seed, red="red" in reference)}, reference=reference)
    site.opened({"a.png": b"a"}, reference="waiting")
    site.reviewer.post(f"/api/v1/cases/{case['id']}/reviews", json={"decision": "dismissed"})

    def references(query, client=site.reviewer):
        text = client.get(f"/cases?{query}").text
        following = re.search(r'rel="next" href="\?([^"#]+)', text)
        return re.findall(r'class="open".*<bdi>(.*)</bdi>', text) + (
            references(html.unescape(following[1])) if following else []
        )

    assert references("") == ["red three", "red two", "red one", "waiting", "clean two", "clean one"]
    assert (references("q=two&review=none"), references("review=dismissed")) == (["red two"], ["clean two"])
    assert references("", site.rival) == []
    assert {site.rival.get(f"/cases/{case['id']}{part}").status_code for part in ("", "/periods", "/next")} == {404}


def test_every_page_renders_whatever_a_files_state(filled):
    filled.opened({"waiting.png": b"x"})
    paths = [
        "/",
        "/?verdict=&q=",
        "/cases",
        "/rules",
        "/insights",
        "/families",
        "/queue",
        "/admin",
        "/audit?q=harbour%20%25",
        "/account",
        "/docs",
    ]
    for exhibit in listed(filled)["exhibits"]:
        paths += [f"/exhibits/{exhibit['id']}", f"/cases/{exhibit['case_id']}"]
    assert {filled.admin.get(path).status_code for path in paths} == {200}
    for path, status in (("/cases/%00", 404), ("/?verdict=genuine", 422), ("/?cursor=1", 422), ("/nothing", 404)):
        answer = filled.admin.get(path, headers={"Accept": "text/html"})
        assert (answer.status_code, "Back to the worklist" in answer.text) == (status, True)


def test_a_family_is_enrolled_claimed_and_shown(site):
    pages = {f"{n}.png": site.png(n) for n in range(3)} | {"junk.png": b"junk"}
    learnt = site.post(pages, site.admin, "/api/v1/families", family="A/B shop").json()
    assert (learnt["pages"], list(learnt["refused"])) == (3, ["junk.png"])
    assert site.clerk.get("/api/v1/families").json() == ["A/B shop"]
    [exhibit] = site.screened({"a.png": site.png(9)}, family="A/B shop")["exhibits"]
    assert exhibit["family"] == "A/B shop"
    assert "Known-good page" in site.reviewer.get(f"/exhibits/{exhibit['id']}").text
    assert "Known-good page" not in site.clerk.get(f"/exhibits/{exhibit['id']}").text
    assert [site.reviewer.get(f"/api/v1/families/A/B shop/pages/{n}").status_code for n in (2, 3)] == [200, 404]
    site.admin.post(f"/api/v1/models/{learnt['models'][0]}/deactivate")
    assert [model["active"] for model in site.reviewer.get("/api/v1/models").json()] == [False]
