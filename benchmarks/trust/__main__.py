"""Prints tables, then one JSON line. docs/design/measurements.md explains its keys."""

import argparse
import json
from functools import partial

from benchmarks.cli.watch import watch_vs_audit
from benchmarks.trust import cost, planning, watching
from benchmarks.trust.ledger import Ledger

PARTS = ("planning", "watching", "queries", "memory")


def summary(figures: dict[str, float], ledgers: list[Ledger]) -> dict[str, float]:
    if "known_share_24h" in figures:
        # The planning part's stand-in doubts no card that works, and the real watch does.
        figures["known_share_24h"] *= 1 - figures.get("doubted_share", 0)
    if not ledgers:
        return figures
    return {
        "false_trusted": sum(len(each.false_trusted) for each in ledgers),
        "false_wrong": sum(len(each.false_wrong) for each in ledgers),
        # Taken together, the many devices of a drained upgrade would hide the slow ones.
        "detect_s": max(each.detect_s for each in ledgers),
        "cannot_show": sum(len(each.apart) for each in ledgers),
        "wrong_with_its_card": sum(len(each.wrong_with_its_card) for each in ledgers),
        "slow_to_clear": sum(len(each.slow_to_clear) for each in ledgers),
    } | figures


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", default="1")
    parser.add_argument("--part", choices=PARTS, action="append", help="all, unless given")
    parser.add_argument("--nodes", type=int, default=1200, help="for planning and memory")
    parser.add_argument("--days", type=float, default=7, help="of planning")
    parser.add_argument("--watched-nodes", type=int, default=90)
    parser.add_argument("--hours", type=float, default=6, help="of watching")
    parser.add_argument("--dense", action="store_true", help="watch a fault on every card")
    args = parser.parse_args(arguments)
    if min(args.nodes, args.watched_nodes) < 1 or args.days < 1.5 or args.hours < 1:
        parser.error("it takes at least one node, 1.5 days and one hour")
    parts, figures, ledgers = args.part or PARTS, dict[str, float](), list[Ledger]()
    for part, play, size, length in (
        ("planning", planning.play, args.nodes, args.days),
        ("watching", partial(watching.play, dense=args.dense), args.watched_nodes, args.hours),
    ):
        if part in parts:
            found, ledger = play(args.seed, size, length)
            ledger.report()
            figures |= found
            ledgers.append(ledger)
    if "queries" in parts:
        figures |= watch_vs_audit(nodes=max(args.nodes * 500 // 1200, 1))
    if "memory" in parts:
        figures["operator_rss_mb"] = cost.operator_rss_mb(args.seed, args.nodes)
    figures = summary(figures, ledgers)
    print(
        json.dumps({k: v if isinstance(v, int) else float(f"{v:.4g}") for k, v in figures.items()})
    )
    return int(bool(figures.get("false_trusted") or figures.get("false_wrong")))


if __name__ == "__main__":
    raise SystemExit(main())
