from tests.support.report_cases import healthy

POD = f"{'n' * 63}/{'p' * 253}"
KEY = f"{'d' * 253}/{'k' * 63}"


def test_the_longest_names_that_kubernetes_allows_are_stored_whole():
    holder = {"pod": POD, "label": "pod", "first": 0, "last": 1}
    sibling = {"name": "a", "sameGpu": True, "pods": [POD], "samples": []}
    offers = {"nodes": 1, "resources": [KEY], "behindGpu": []}
    evidence = healthy(
        {"holders": [holder], "siblings": [sibling]}, pod=POD, scheduling_gates=[KEY], offers=offers
    )
    telemetry = evidence.telemetry
    assert [evidence.pod, telemetry.holders[0].pod, *telemetry.siblings[0].pods] == [POD] * 3
    assert evidence.scheduling_gates == evidence.offers.resources == [KEY]
