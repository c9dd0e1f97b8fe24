"""Prints tables, then a JSON line (see docs/design/measurements.md). Exits 1 on a wrong verdict."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

from benchmarks.judge.play import Outcome, play
from benchmarks.judge.replay import Replay, replays, verdict_of
from benchmarks.judge.summary import summary
from migprobe.api.findings import Verdict


def show_confusion(outcomes: Sequence[Outcome]) -> None:
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for each in outcomes:
        first = each.faults[0] if each.faults else "(healthy)"
        apart = f"(apart: {each.apart}, {'faulty' if each.faults else 'healthy'})"
        groups[apart if each.apart else first + " + another" * (len(each.faults) > 1)].append(each)
    print(f"{'Injected':35}{'Runs':>6}{'Named':>7}  Reasons given")
    for injected, group in sorted(groups.items()):
        given = Counter(each.reason for each in group).most_common()
        listed = ", ".join(f"{reason} {count}" for reason, count in given)
        print(f"{injected:35}{len(group):6}{sum(each.named for each in group):7}  {listed}")


def show_replays(verdicts: dict[Replay, Verdict]) -> None:
    counts = Counter((replay.case, verdict) for replay, verdict in verdicts.items())
    columns = (Verdict.PASSED, Verdict.INCONCLUSIVE, Verdict.FAILED)
    print(f"\n{'Real DCGM':35}", *(f"{each:>12}" for each in columns))
    for case in sorted({replay.case for replay in verdicts}):
        print(f"{case:35}", *(f"{counts[case, each]:12}" for each in columns))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", default="1")
    parser.add_argument("--runs", type=int, default=10_000)
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    with ProcessPoolExecutor() as pool:
        seeds = (f"{args.seed}/{number}" for number in range(args.runs))
        outcomes = list(pool.map(play, seeds, chunksize=25))
        recorded = list(replays())
        verdicts = dict(zip(recorded, pool.map(verdict_of, recorded, chunksize=25), strict=True))
    show_confusion(outcomes)
    show_replays(verdicts)
    figures, wrong = summary(outcomes, verdicts)
    print(*wrong, json.dumps(figures), sep="\n")
    raise SystemExit(1 if wrong else 0)


if __name__ == "__main__":
    main()
