import json
import tempfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import regionseek
from regionseek.cli.main import main
from regionseek.evaluation import simulation
from regionseek.evaluation.experiment import evaluate, read_labels, run_system, systems_of
from regionseek.evaluation.protocol import Protocol, System
from regionseek.evaluation.testbed import Testbed as Bed
from regionseek.evaluation.testbed import no_progress
from regionseek_core import limits

COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}
PROTOCOL = Protocol(queries=6, rounds=2, page=3, cutoffs=(3,))
FIRM = System("classic-firm", "firm")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three classes of seven pictures, which any method tells apart."""
    folder, random = tmp_path_factory.mktemp("labelled"), np.random.default_rng(0)
    for label, colour in COLOURS.items():
        (folder / label).mkdir()
        for number in range(7):
            Image.new("RGB", (32, 24), tuple(colour + random.integers(-9, 9, 3))).save(folder / label / f"{number}.png")
    return folder


@pytest.fixture(scope="module")
def testbed(folder, tmp_path_factory):
    with regionseek.open(tmp_path_factory.mktemp("testbed")) as store:
        testbed = Bed(store, "classic-firm", twins=True)
        testbed.index(folder, read_labels(folder), no_progress)
        yield testbed


def turns(testbed, folder, protocol):
    labels = read_labels(folder)
    query = labels.draw(1, 0)[0]
    return [*simulation.simulate_session(testbed, FIRM, protocol, query, labels.images_by_label[query.label])]


def test_a_perfect_system_shows_its_class_page_by_page_and_leaves_nothing_behind(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    before = sorted(folder.rglob("*"))
    rounds = evaluate(folder, read_labels(folder), [FIRM], PROTOCOL).systems["classic-firm/firm"]
    assert [each.recall for each in rounds] == [0.5, 1, 1]
    assert [each.precision for each in rounds] == pytest.approx([1, 1, 6 / 9])
    assert [each.precision_at[3] for each in rounds] == [1, 1, 0]
    assert {(each.map, each.anmrr) for each in rounds} == {(1, 0)}
    assert not [*tmp_path.iterdir()]
    assert sorted(folder.rglob("*")) == before


def test_a_method_that_does_not_learn_keeps_its_ranking_from_round_to_round(testbed, folder):
    labels = read_labels(folder)
    labels.images_by_label = {"odd": set(sorted(labels.images)[::2]), "even": set(sorted(labels.images)[1::2])}
    first, *later = run_system(testbed, System("classic-firm", "irm"), PROTOCOL, labels)
    for outcomes in later:
        assert [each.ranking.tolist() for each in outcomes] == [each.ranking.tolist() for each in first]


def test_judged_images_can_be_ranked_again_and_still_teach(testbed, folder):
    first, second, _ = turns(testbed, folder, replace(PROTOCOL, rank_judged=True))
    assert sorted(second.hits) == sorted(first.hits)
    assert len(set(first.hits)) == 20
    assert second.judged == first.hits[:3]
    assert [*second.session.judgements.values()][:3] == [True] * 3


def test_a_user_who_always_errs_rejects_the_right_images(testbed, folder):
    session = turns(testbed, folder, replace(PROTOCOL, rounds=1, mistakes=1))[-1].session
    assert [*session.judgements.values()] == [False] * 3


def test_a_depth_beyond_one_page_of_hits_is_fetched_in_several(testbed, folder, monkeypatch):
    protocol = replace(PROTOCOL, depth=18)
    whole = [turn.hits for turn in turns(testbed, folder, protocol)]
    monkeypatch.setattr(limits, "MAX_HITS", 7)
    assert [turn.hits for turn in turns(testbed, folder, protocol)] == whole


def test_rounds_may_outlast_the_collection(testbed, folder):
    assert turns(testbed, folder, replace(PROTOCOL, page=15, rounds=3))[-1].hits == []


def test_each_profile_runs_the_named_methods_that_it_has_or_else_its_own():
    names = [system.name for system in systems_of(["classic-drm", "classic-irurf"], ["srm", "drm", "srm"])]
    assert names == ["classic-drm/srm", "classic-drm/drm", "classic-irurf/irurf"]
    assert systems_of([], []) == [System("hybrid", "adaptive")]


def test_the_command_reads_a_csv_and_writes_a_table_json_and_plots(tmp_path, capsys):
    (tmp_path / "in").mkdir()
    for name, colour in {"1": "red", "2": "red", "3": "blue", "4": "blue", "unlisted": "red"}.items():
        Image.new("RGB", (8, 8), colour).save(tmp_path / "in" / f"{name}.png")
    (tmp_path / "in" / "torn.png").write_bytes((tmp_path / "in" / "1.png").read_bytes()[:30])
    (tmp_path / "labels.csv").write_text("1.png;r\n2.png;r\n3.png;b\n4.png;b\ntorn.png;b\n")
    arguments = ["evaluate", str(tmp_path / "in"), "--labels", str(tmp_path / "labels.csv"), "--rounds", "0", "-k", "3"]
    assert main([*arguments, "--profile", "classic-drm", "--method", "drm,global", "--out", str(tmp_path / "out")]) == 0
    printed = capsys.readouterr()
    assert " ".join(printed.out.splitlines()[-1].split()) == "classic-drm/global 0 0.333 1.000 0.333 1.000 0.000"
    assert "unlisted.png" in printed.err
    assert "torn.png" in printed.err
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert (report["images"], [*report["systems"]]) == (4, ["classic-drm/drm", "classic-drm/global"])
    for plot in ("rounds.png", "precision-recall.png"):
        with Image.open(tmp_path / "out" / plot) as picture:
            assert picture.width > 1000


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--method", "irurf"], "does not work with the profile 'hybrid'"),
        (["--profile", "classic"], "Choose one of"),
        (["--page", "0"], "page must be from 1"),
        (["--depth", "50", "-k", "60"], "k must be from 1 to 50"),
        (["--mistakes", "10"], "from 0 to 1"),
        (["--labels", "missing.csv"], "Cannot read missing.csv"),
    ],
)
def test_bad_options_are_refused_with_advice(folder, capsys, options, advice):
    assert main(["evaluate", str(folder), *options]) == 1
    assert advice in capsys.readouterr().err
