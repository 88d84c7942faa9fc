"""Whether routing keeps its promise, and what monitoring finds and imagines."""

from argparse import Namespace

import numpy as np

from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.tables import print_table
from glassgram import TextClassifier
from glassgram.diagnostics.routing import CONFIDENCE, find_threshold

TARGET, PLANTED_SHARE, SAMPLE = 0.95, 0.05, 800
# Each set's new topics: classes of banking77, whose names start so, or of 20news.
TOPICS = {
    "cfpb": ("banking77", ["top_up", "exchange", "verify"]),
    "yelp": ("20news", ["rec.sport.hockey", "sci.space", "comp.graphics"]),
    "banking77": ("20news", ["rec.sport.hockey", "sci.space", "comp.graphics"]),
}


def routing(classifier: TextClassifier, test: Split, splits: int) -> list[str]:
    """A threshold is chosen on one half and judged on the other. To pass nothing is to hold."""
    model, rng, cells = classifier.model_, np.random.default_rng(0), []
    scores = classifier.decision_function(test.texts).reshape(len(test), -1)
    labels = model.task.encode(test.labels, len(test))
    sure, right = model.task.confidence(scores), model.task.correct(scores, labels)
    halves = [np.array_split(rng.permutation(len(test))[: 2 * 2_000], 2) for _ in range(splits)]
    for confidence in None, CONFIDENCE:
        found = [
            find_threshold(model.task, scores[a], labels[a], TARGET, confidence) for a, _ in halves
        ]
        passed = [
            right[b][sure[b] >= own.threshold] for own, (_, b) in zip(found, halves, strict=True)
        ]
        cells.append(f"{np.mean([own.sum() >= TARGET * len(own) for own in passed]):.1%}")
        cells.append(f"{np.mean(list(map(len, passed))) / len(halves[0][1]):.1%}")
    return [*cells, f"{np.mean([not len(own) for own in passed]):.1%}"]


def monitoring(
    classifier: TextClassifier, test: Split, topics: list[list[str]], samples: int
) -> list[str]:
    """A topic is named if a finding on topics shows planted documents as its examples."""
    rng, alarms, named = np.random.default_rng(0), [], []
    for number in range(samples):
        old, new = (
            test.take(rows).texts
            for rows in np.array_split(rng.permutation(len(test))[: 2 * SAMPLE], 2)
        )
        alarms.append(len(classifier.monitor(new, reference=old).findings) > 0)
        if number % 4 == 0:
            size, topic = round(PLANTED_SHARE * len(new)), topics[number // 4 % len(topics)]
            new[:size] = [topic[i] for i in rng.permutation(len(topic))[:size]]
            found = classifier.monitor(new, reference=old).findings.query("table == 'drift_topics'")
            named.append(any(sum(e["row"] < size for e in own) >= 2 for own in found["examples"]))
    return [str(len(new)), f"{sum(alarms)} of {len(alarms)}", f"{sum(named)} of {len(named)}"]


def main(options: Namespace) -> None:
    routed, monitored = [], []
    for name, (source, prefixes) in TOPICS.items():
        train, test = (load(options.data, name, p).sample(options.rows) for p in ("train", "test"))
        classifier = TextClassifier(random_state=0).fit(train.texts, train.labels)
        routed.append([name, *routing(classifier, test, options.splits)])
        other = load(options.data, source, "train")
        topics = [
            other.take(np.flatnonzero(np.char.startswith(other.labels, p))).texts for p in prefixes
        ]
        monitored.append([name, *monitoring(classifier, test, topics, options.samples)])
    header = ["set", "no confidence: holds", "coverage", "90%: holds", "coverage", "passes nothing"]
    print_table(f"Routing for {TARGET:.0%}, over {options.splits} splits", header, routed)
    print_table("Monitoring", ["set", "rows", "alarms with no drift", "topics named"], monitored)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--splits", type=count, default=200, metavar="N", help="for routing")
    parser.add_argument("--samples", type=count, default=100, metavar="N", help="for monitoring")
    run(main, parser)
