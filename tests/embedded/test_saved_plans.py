"""Saved searches across codebooks."""

from itertools import count

import regionseek
from regionseek_core.codebook import learning
from regionseek_services.matching.saved import watchlist
from regionseek_services.matching.saved.resuming import Planner
from tests.photos import CAT, SMALL_CAT


def test_a_new_codebook_renews_the_oldest_plans_and_the_others_go_on_matching(tmp_path, sample, monkeypatch):
    planned, plan = [], Planner.plan
    monkeypatch.setattr(watchlist, "_LEAST_REPLANNED", 1)
    monkeypatch.setattr(Planner, "plan", lambda *given: planned.append(1) or plan(*given))
    with regionseek.open(tmp_path) as store:
        photos = store.create_collection("photos")
        photos.add_folder(sample[0])
        photos.wait()
        for name in "abc":
            photos.save_search(name, text="a photo of a cat")
        photos.save_search("picture", CAT)
        photos.add(CAT, "before")
        photos.wait()
        assert len(planned) == 3

        errors = count()  # the new codebook is measured first, and so wins
        monkeypatch.setattr(learning, "held_back_error", lambda *_: next(errors))
        photos.learn_codebook("kmeans", clusters=8)
        photos.wait()
        photos.add(SMALL_CAT, "after")
        photos.wait()
        assert len(planned) == 4
        after = {event.search: event.confidence for event in photos.events() if event.image_id == "after"}
    assert {"a", "b", "c", "picture"} <= after.keys()
    assert max(after[name] for name in "abc") - min(after[name] for name in "abc") < 0.05
