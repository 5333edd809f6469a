"""The tasks that score a collection, through the calls of the public API alone.

Unless said otherwise, a figure is mean average precision over the first 1,000 hits.
The query image, and images where the wanted object is marked difficult, are ignored.

whole     the whole image is the query; relevant: the same label
object    one box is the query; relevant: any image that holds that label
small     printed with `object`; relevant: the label covers under 5% of the image (larger ones are ignored)
pair      two boxes are the query; relevant: images that hold both labels
feedback  the whole image is the query, but the user wants one of its lesser objects; three pages of 20
          are judged, and only images not yet judged are scored (on Corel, the user wants the theme)
harmed    printed with `feedback`: the share of queries that end over 0.02 worse than a plain search
noisy     feedback, with one judgement in ten wrong
rounds    feedback rounds until 16 of a page's 20 are relevant (at most 5)
history   `rounds_history`: the same after 300 finished sessions that started from other images;
          the page of suggestions counts too
tagging   printed with `feedback`: the F1 of the unjudged hits whose confidence is 0.5 or more
words     "a photo of a <label>" is the query. With it come `words_f1`, the F1 of the hits whose confidence is 0.5 or
          more, and `outline`, the matched box's intersection over union with the thing in the first 20 right hits.
parts     two labels as two texts; relevant: images that hold both
"""

import random
from collections import defaultdict
from itertools import combinations
from statistics import fmean

DEPTH, PAGE = 1000, 20
_SPELLED = {"diningtable": "dining table", "pottedplant": "potted plant", "tvmonitor": "tv monitor"}


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def overlap(one, other):
    width, height = (max(0, min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis])) for axis in (0, 1))
    return width * height / (area(one) + area(other) - width * height)


def spoken(label):
    return f"a photo of a {_SPELLED.get(label, label)}"


def average_precision(ranking, relevant, ignored):
    relevant = relevant - ignored
    found, total = 0, 0.0
    for rank, name in enumerate((n for n in ranking if n not in ignored), 1):
        if name in relevant:
            found += 1
            total += found / rank
    return total / max(1, min(len(relevant), DEPTH))


class Labels:
    """Who holds what, and the seeded queries drawn from that."""

    def __init__(self, objects):
        self.count, self.objects = len(objects), objects
        self.holders, self.boxes, self.unsure = defaultdict(set), defaultdict(dict), defaultdict(set)
        for name, found in sorted(objects.items()):
            for item in sorted(found, key=lambda o: area(o["box"])):
                if item["difficult"]:
                    self.unsure[item["label"]].add(name)
                else:
                    self.holders[item["label"]].add(name)
                    self.boxes[name][item["label"]] = tuple(item["box"])
        for label, names in self.holders.items():
            self.unsure[label] -= names

    def size(self, name, label):
        return area(self.boxes[name][label])

    def draw(self, count, *labels, keep=lambda name: True):
        names = sorted(set.intersection(*(self.holders[label] for label in labels)))
        names = [n for n in names if keep(n) and all(self.size(n, label) > 0.02 for label in labels)]
        random.Random(" ".join(labels)).shuffle(names)
        return names[:count]

    def singles(self):
        return [(name, label) for label in sorted(self.holders) for name in self.draw(15, label)]

    def pairs(self):
        common = [
            p for p in combinations(sorted(self.holders), 2) if len(self.holders[p[0]] & self.holders[p[1]]) >= 20
        ]
        return [(name, *pair) for pair in common for name in self.draw(5, *pair)]

    def lesser(self):
        def hidden(label):
            return lambda n: self.size(n, label) < max(map(area, self.boxes[n].values()))

        drawn = {label: self.draw(10, label, keep=hidden(label)) for label in sorted(self.holders)}
        return [(name, label) for label, names in drawn.items() if len(names) == 10 for name in names] or self.singles()


class Scorer:
    def __init__(self, collection, labels, **options):
        self.collection, self.labels, self.options = collection, labels, options

    def checked(self, hits, limit, excluded):
        names, scores = [hit.id for hit in hits], [hit.score for hit in hits]
        if len(set(names)) != len(names) or excluded & set(names):
            raise ValueError("hits repeat an image, or hold the query or a judged image")
        if scores != sorted(scores, reverse=True):
            raise ValueError("scores do not fall down the list")
        if len(names) != min(limit, self.labels.count - len(excluded)):
            raise ValueError(f"{len(names)} hits for a limit of {limit}")
        return names

    def rank(self, name, *wanted):
        boxes = {"boxes": [self.labels.boxes[name][label] for label in wanted]} if wanted else {}
        return self.checked(self.collection.search(image_id=name, limit=DEPTH, **boxes, **self.options), DEPTH, {name})

    def precision(self, ranking, label, ignored):
        return average_precision(ranking, self.labels.holders[label], self.labels.unsure[label] | ignored)

    def whole(self):
        return {"whole": fmean(self.precision(self.rank(n), label, {n}) for n, label in self.labels.singles())}

    def object(self):
        every, small = [], []
        for name, label in self.labels.singles():
            ranking, holders = self.rank(name, label), self.labels.holders[label]
            large = {n for n in holders if self.labels.size(n, label) >= 0.05}
            every.append(self.precision(ranking, label, {name}))
            if len(holders - large - {name}) >= 5 and len(large) < DEPTH / 2:
                small.append(self.precision(ranking, label, large | {name}))
        return {"object": fmean(every), "small": fmean(small or [0])}

    def precision_of_both(self, ranking, a, b, ignored):
        holders, unsure = self.labels.holders, self.labels.unsure
        both, maybe = holders[a] & holders[b], (holders[a] | unsure[a]) & (holders[b] | unsure[b])
        return average_precision(ranking, both, (maybe - both) | ignored)

    def pair(self):
        return {"pair": fmean(self.precision_of_both(self.rank(n, a, b), a, b, {n}) for n, a, b in self.labels.pairs())}

    def f1(self, hits, label, ignored):
        ignored = ignored | self.labels.unsure[label]
        passed = {hit.id for hit in hits if hit.confidence >= 0.5} - ignored
        relevant = self.labels.holders[label] - ignored
        return 2 * len(passed & relevant) / max(1, len(passed) + min(len(relevant), DEPTH))

    def outline(self, hit, label):
        things = (each["box"] for each in self.labels.objects[hit.id] if each["label"] == label)
        return max(overlap(hit.matches[0].box, box) for box in things)

    def words(self):
        rows = []
        for label, holders in sorted(self.labels.holders.items()):
            hits = self.collection.search(text=spoken(label), limit=DEPTH, **self.options)
            outline = fmean(self.outline(hit, label) for hit in [hit for hit in hits if hit.id in holders][:PAGE])
            precision = self.precision(self.checked(hits, DEPTH, set()), label, set())
            rows.append((precision, self.f1(hits, label, set()), outline))
        return dict(zip(("words", "words_f1", "outline"), map(fmean, zip(*rows, strict=True)), strict=True))

    def parts(self):
        scores = []
        for a, b in sorted({(a, b) for _, a, b in self.labels.pairs()}):
            hits = self.collection.search(text=[spoken(a), spoken(b)], limit=DEPTH, **self.options)
            scores.append(self.precision_of_both(self.checked(hits, DEPTH, set()), a, b, set()))
        return {"parts": fmean(scores)}

    def converse(self, name, label, rounds, wrong=0.0, limit=DEPTH):
        """Yield (session, unjudged ranking, judged) before any feedback and after each round."""
        chance, judged = random.Random(name + label), {name}
        session = self.collection.start_session(image_id=name, limit=limit, **self.options)
        for done in range(rounds + 1):
            ranking = self.checked(session.hits, limit, judged)
            yield session, ranking, set(judged)
            if done < rounds:
                page = ranking[:PAGE]
                liked = [n for n in page if self.shows(n, label) != (chance.random() < wrong)]
                session.feedback(relevant=liked, irrelevant=[n for n in page if n not in liked])
                judged.update(page)

    def shows(self, name, label):
        return name in self.labels.holders[label] or name in self.labels.unsure[label]

    def after_three_rounds(self, wrong):
        """Yield the precision of a plain search and of the session, and the session's F1."""
        for name, label in self.labels.lesser():
            (_, first, _), *_, (session, last, judged) = self.converse(name, label, 3, wrong)
            precisions = (self.precision(ranking, label, judged) for ranking in (first, last))
            yield *precisions, self.f1(session.hits, label, judged)

    def feedback(self):
        runs = list(self.after_three_rounds(0.0))
        return {
            "feedback": fmean(last for _, last, _ in runs),
            "harmed": fmean(last < first - 0.02 for first, last, _ in runs),
            "tagging": fmean(f1 for *_, f1 in runs),
        }

    def noisy(self):
        return {"noisy": fmean(last for _, last, _ in self.after_three_rounds(0.1))}

    def rounds_needed(self, name, label, suggested=False):
        for done, (session, ranking, judged) in enumerate(self.converse(name, label, 4, limit=PAGE)):
            offered = {hit.id for hit in session.suggestions[:PAGE]} - judged if suggested else ()
            if any(sum(self.shows(n, label) for n in page) >= 16 for page in (ranking, offered)):
                return done
        return 5

    def rounds(self):
        return {"rounds": fmean(self.rounds_needed(*query) for query in self.labels.lesser())}

    def history(self):
        """Leaves finished sessions in the collection, so it counts only on a fresh store."""
        asked = {name for name, _ in self.labels.lesser()}
        for label in sorted(self.labels.holders):
            for name in self.labels.draw(15, label, keep=lambda n: n not in asked):
                *_, (session, _, _) = self.converse(name, label, 3, limit=PAGE)
                session.finish()
        return {"rounds_history": fmean(self.rounds_needed(*query, suggested=True) for query in self.labels.lesser())}

    def run(self, tasks):
        return {key: round(value, 3) for task in tasks.split(",") for key, value in getattr(self, task)().items()}
