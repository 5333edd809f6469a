import random
import time
import unicodedata

from regionseek_core.text import normalised

MARKS = "\u0301\u0316\u0323\u0334\u0344\u0f73\u0f71\u05b0\u0345\u093e\u09be\u09c7\U0001f600\u0338\u2260"


def test_long_runs_of_marks_are_normalised_as_unicode_says():
    chance = random.Random(0)
    for _ in range(300):
        text = chance.choice(["e", "\u1ec7", "=", "\u1112\u1161"]) + "".join(
            chance.choices(MARKS, k=chance.randrange(200))
        )
        assert normalised(text) == unicodedata.normalize("NFC", text)


def test_a_long_run_of_marks_takes_linear_time():
    started = time.process_time()
    assert normalised("x" + "\u0301\u0316" * 100_000) == "x" + "\u0316" * 100_000 + "\u0301" * 100_000
    assert time.process_time() - started < 3
