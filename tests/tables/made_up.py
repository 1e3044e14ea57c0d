"""Generated tables under headers that mean nothing, for the tests and for fitting the signs."""

import csv
import io
import itertools

CUTOFF = 100


def word(chance):
    return (
        "".join(
            chance.choice("bdfgjkpqvwxz") + chance.choice("aeiouy")
            for _ in range(chance.randint(2, 3))
        )
        + "q"
    )


def words(chance, count):
    return list(dict.fromkeys(word(chance) for _ in range(2 * count + 5)))[:count]


class Experiment:
    """`times` has each run's time by algorithm, instance and repetition, and None for a timeout."""

    def __init__(self, chance, repetitions=1):
        self.chance, self.repetitions = chance, repetitions
        self.algorithms = words(chance, chance.randint(2, 5))
        count, stem = chance.randint(6, 14), word(chance)
        self.instances = chance.choice(
            [
                [f"{stem}/{name}.{stem[:3]}" for name in words(chance, count)],
                [f"{stem}{number}" for number in range(count)],
                [str(50 * 2**number) for number in range(count)],
                words(chance, count),
            ]
        )
        self.sizes = {name: chance.randint(200, 9000) for name in self.instances}
        hardness = {name: chance.lognormvariate(1.5, 1.5) for name in self.instances}
        self.times = {}
        for run in itertools.product(self.algorithms, self.instances, range(repetitions)):
            time = round(hardness[run[1]] * chance.lognormvariate(0, 0.7), 3) + 0.0625
            self.times[run] = round(time, 4) if time < CUTOFF * 0.9 else None
        self.failure = chance.choice(["timeout", "TO", CUTOFF, 2 * CUTOFF])

    def cell(self, *run):
        return self.times[run] or self.failure

    def status(self, *run):
        return "ok" if self.times[run] else "timeout"


def long(chance, repetitions=1):
    made = Experiment(chance, repetitions)
    parts = {"names": chance.choice([lambda a, i, r: [a, i], lambda a, i, r: [i, a]])}
    if repetitions > 1 and chance.random() < 0.5:
        parts["number"] = lambda a, i, r: [r + 1]
    if chance.random() < 0.4:
        parts["size"] = lambda a, i, r: [made.sizes[i]]
    if chance.random() < 0.5:
        parts["outcome"] = lambda *run: [made.status(*run), made.times[run] or CUTOFF + 0.02]
    else:
        parts["outcome"] = lambda *run: [made.cell(*run)]
    if chance.random() < 0.4:
        parts["count"] = lambda *run: [chance.randint(1000, 10**6)]
    rows = [[cell for part in parts.values() for cell in part(*run)] for run in made.times]
    if chance.random() < 0.5:
        rows.sort(key=lambda row: chance.random())
    return made, [words(chance, len(rows[0])), *rows]


def repeated(chance):
    return long(chance, repetitions=3)


def headless(chance):
    made, rows = long(chance)
    return made, rows[1:]


def wide(chance):
    made = Experiment(chance)
    sized = chance.random() < 0.5
    header = [chance.choice(["", word(chance)]), *[word(chance)] * sized, *made.algorithms]
    rows = [
        [i, *[made.sizes[i]] * sized, *(made.cell(a, i, 0) for a in made.algorithms)]
        for i in made.instances
    ]
    if (
        made.failure in (CUTOFF, 2 * CUTOFF)
        and not made.instances[0].isdigit()
        and chance.random() < 0.6
    ):
        rows.append(
            [
                word(chance),
                *[""] * sized,
                *(round(sum(row[n] for row in rows), 4) for n in range(1 + sized, len(header))),
            ]
        )
        rows[-1][0] = rows[-1][0] if len(made.algorithms) > 2 else "total"
    return made, [header, *rows]


def turned(chance):
    made = Experiment(chance)
    rows = [[a, *(made.cell(a, i, 0) for i in made.instances)] for a in made.algorithms]
    return made, [[word(chance), *made.instances], *rows]


def grouped(chance, two_rows=False):
    made = Experiment(chance)
    fields = {word(chance): made.cell, word(chance): lambda *run: chance.randint(1000, 10**6)}
    if chance.random() < 0.5:
        fields[word(chance)] = made.status
    columns = list(itertools.product(made.algorithms, fields))
    name = chance.choice(["{0}_{1}", "{1}_{0}", "{0} {1}", "{1}.{0}", "{0}-{1}", "{0}{2}"])
    header = [[word(chance), *(name.format(a, field, field.title()) for a, field in columns)]]
    if two_rows:
        above = [a if field == next(iter(fields)) else "" for a, field in columns]
        header = [["", *above], [word(chance), *(field for _, field in columns)]]
    return made, [
        *header,
        *([i, *(fields[field](a, i, 0) for a, field in columns)] for i in made.instances),
    ]


def two_header_rows(chance):
    return grouped(chance, two_rows=True)


def saved(rows, chance):
    text = io.StringIO()
    csv.writer(text, delimiter=chance.choice(",;\t")).writerows(rows)
    return text.getvalue()


def sweep(chance):
    """Return the number of configurations, and their table."""
    numeric = [(1, 2, 4, 8), (16, 64, 256), (0.1, 0.25, 0.5), range(1, 6)]
    levels = chance.sample(numeric, chance.randint(2, 3))
    if chance.random() < 0.6:
        levels += chance.sample([(0, 1), ("on", "off"), ("true", "false")], chance.randint(1, 3))
        levels += [words(chance, 3)] * chance.randint(0, 1)
    chance.shuffle(levels)
    settings = list(itertools.product(*levels))
    settings = chance.sample(settings, min(len(settings), 40))
    repetitions, header = chance.choice([1, 3]), words(chance, len(levels) + 1)
    rows = [
        [*each, round(chance.uniform(1, 99), 3)] for each in settings for _ in range(repetitions)
    ]
    return len(settings), [header, *rows]


LAYOUTS = (long, repeated, headless, wide, turned, grouped, two_header_rows)
