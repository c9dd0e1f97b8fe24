"""The rules that every status must keep, for kstatus, `kubectl wait` and Argo CD."""

import re


def check_conditions(body, before):
    """`body` has just been written. `before` is the status that it replaced."""
    status = body["status"]
    by_type = {each["type"]: each for each in status["conditions"]}
    ready, verdict = by_type["Ready"], status.get("verdict")
    assert len(by_type) == len(status["conditions"])
    assert status["observedGeneration"] == body["metadata"]["generation"]
    assert (ready["status"] == "True") == (verdict == "Passed")
    if "Reconciling" in by_type:
        assert (ready["status"], verdict, "Stalled" in by_type) == ("Unknown", None, False)
    if "Stalled" in by_type:
        assert ready["status"] == "False"
    since = {
        (e["type"], e["status"]): e["lastTransitionTime"] for e in before.get("conditions", [])
    }
    for each in status["conditions"]:
        assert each is ready or each["status"] == "True"
        assert re.fullmatch("([A-Z][a-z]*)+", each["reason"])
        assert each["reason"] == status.get("reason", each["reason"])
        assert each["message"]
        assert each["observedGeneration"] == status["observedGeneration"]
        moved_at = each["lastTransitionTime"]
        assert moved_at == since.get((each["type"], each["status"]), moved_at)
    if body["kind"] == "ProbeRun":
        assert "verdict" not in before, "a run's verdict is final"
