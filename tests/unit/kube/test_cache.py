import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.kube.cache import Cache


def body(version, uid="first"):
    return {"metadata": {"name": "a", "uid": uid, "resourceVersion": str(version)}}


def after(news):
    seen = []
    cache = Cache("", lambda each: each["metadata"], lambda _, old, new: seen.append(new))
    for method, each in news:
        getattr(cache, method)(each)
    return cache.values, seen


LIFE = [("put", body(9)), ("put", body(10)), ("deleted", body(11))]


@given(st.permutations(LIFE * 2))
def test_late_news_does_not_bring_back_what_was_deleted(news):
    assert after(news)[0] == {}


@given(st.permutations([*LIFE, ("put", body(12, "second")), ("put", body(100, "second"))]))
def test_the_newest_version_wins_in_any_order(news):
    assert after(news)[0] == {"a": body(100, "second")["metadata"]}


def test_the_last_state_of_a_deleted_object_is_told():
    assert after([LIFE[0], LIFE[2]])[1] == [body(9)["metadata"], body(11)["metadata"], None]


@pytest.mark.parametrize(
    ("answer", "version"),
    [
        (body(10), "10"),
        ({"metadata": {"name": "a", "uid": "first"}}, "9"),
        ({"kind": "Status", "metadata": {}}, "9"),
        (None, "9"),
    ],
)
def test_the_answer_to_a_deletion_is_news_only_if_it_has_a_version(answer, version):
    async def delete(path, name):
        return answer

    cache = Cache("", lambda each: each["metadata"]["resourceVersion"], lambda *_: None)
    cache.put(body(9))
    asyncio.run(cache.delete(SimpleNamespace(delete=delete), "a"))
    assert cache.values == {"a": version}


class Api:
    """Has one object or none. `meanwhile` is news that arrives while a GET is under way."""

    def __init__(self, stored, cache, meanwhile=()):
        self.stored, self.cache, self.meanwhile = stored, cache, meanwhile

    async def each(self, *_, **__):
        if self.stored:
            yield self.stored

    async def get(self, *_):
        tell(self.cache, self.meanwhile)
        return self.stored


def tell(cache, news):
    for method, each in news:
        getattr(cache, method)(each)


def resynced(before, stored, meanwhile=(), later=()):
    cache = Cache("", lambda each: each, lambda *_: None)
    tell(cache, before)
    asyncio.run(cache.resync(Api(stored, cache, meanwhile)))
    tell(cache, later)
    return cache.values.get("a")


RESTORED = {
    "changed": [("put", body(900))],
    "deleted": [("deleted", body(900))],
    "made anew": [("put", body(800)), ("put", body(900, "second"))],
}


@pytest.mark.parametrize("before", RESTORED.values(), ids=RESTORED)
def test_a_restore_of_etcd_undoes_what_came_after_the_backup(before, caplog):
    assert resynced(before, body(120)) == body(120)
    assert "restored" in caplog.text
    assert resynced(before, body(120), later=[("put", body(121))]) == body(121)


@pytest.mark.parametrize("before", [[], [("put", body(8))]])
@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        ([("put", body(10))], body(10)),
        ([("deleted", body(10))], None),
        ([("put", body(12, "second"))], body(12, "second")),
    ],
)
def test_news_that_overtakes_a_get_is_no_restore(before, meanwhile, expected, caplog):
    assert resynced(before, body(9), meanwhile) == expected
    assert not caplog.text


def test_a_deletion_that_a_finalizer_holds_up_is_no_restore():
    lingering = {"metadata": body(10)["metadata"] | {"deletionTimestamp": "soon"}}
    assert resynced([("put", body(9)), ("drop", "a")], lingering) is None
