"""The client against a real Prometheus, behind TLS and a password, and a real VictoriaMetrics."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.answers import Rejected, Unreachable
from migprobe.prometheus.client import Prometheus
from migprobe.promql.rows import Row
from migsandbox import prometheus as sandbox
from migsandbox.guard import PASSWORD, USERNAME
from migsandbox.pki import Authority
from migsandbox.processes import Processes
from tests.support.managed import Azure, Google

NOW = int(time.time()) - 600 + 0.25


@pytest.fixture(scope="module")
def access(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    (folder / "username").write_text(f"{USERNAME}\n")
    (folder / "password").write_text(f"{PASSWORD}\r\n")
    with closing(Processes()) as processes:
        server = sandbox.Prometheus(processes, programs, [], guarded=True)
        server.start(processes.port(), 1)
        server.wait_until_scraping()
        guard = server.guard
        yield {
            "url": server.url,
            "retries": 0,
            "caFile": guard.authority,
            "basicAuth": {"usernameFile": folder / "username", "passwordFile": folder / "password"},
            "clientCertificate": {"certificateFile": guard.certificate, "keyFile": guard.key},
        }


def client(access, **changes):
    return Prometheus(PrometheusSettings.model_validate(access | changes))


@pytest.fixture(params=["prometheus", "victoria"])
def store(request):
    if request.param == "victoria":
        return request.getfixturevalue("victoria").client
    return client(request.getfixturevalue("access"))


@pytest.mark.parametrize("promql", ["vector(2)", "1 + 1", "vector(2)" + " " * 10_000], ids=len)
def test_an_instant_is_one_sample_at_the_time_asked_for(store, promql):
    assert store.query(promql, NOW) == [Row(metric={}, values=[(NOW, 2)])]


@pytest.mark.parametrize("ours_is_ahead", [0, 300, -3600])
def test_the_store_tells_its_own_time(store, monkeypatch, ours_is_ahead):
    monkeypatch.setattr("migprobe.prometheus.client.now", lambda: time.time() + ours_is_ahead)
    assert store.clock_offset() == pytest.approx(-ours_is_ahead, abs=4)


def test_a_store_that_refuses_does_not_tell_its_time(access):
    assert client(access, basicAuth=None).clock_offset() is None


def test_absent_data_is_no_error(store):
    assert store.query("no_such_series[1m]", NOW) == []


def test_an_invalid_query_gets_the_stores_message(store):
    with pytest.raises(Rejected, match=r"parse error|cannot parse|unexpected"):
        store.query("sum(", NOW)


def test_threads_share_a_client(store):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: store.query(f"vector({n})", NOW), range(24))
        assert [row.values[0][1] for (row,) in answers] == list(range(24))


@pytest.mark.parametrize("words", [Google.refusal[1]["error"], Azure.refusal[1]["error"]])
@pytest.mark.parametrize("echoed", ["{{a=~`({}`}}", 'label_replace(a, `{}`, "", "", "")'])
def test_a_query_that_quotes_a_managed_store_does_not_turn_name_patterns_off(access, words, echoed):
    prometheus = client(access)
    with pytest.raises(Rejected, match=r"matchtype|equality"):
        prometheus.query(echoed.format(words), NOW)
    assert prometheus.query('{__name__=~"a|b"}', NOW) == []


def test_nan_and_infinity_are_kept(access):
    values = [client(access).query(q, NOW)[0].values[0][1] for q in ("0/0", "1/0", "vector(-1/0)")]
    assert math.isnan(values[0])
    assert values[1:] == [math.inf, -math.inf]


@pytest.mark.parametrize(
    ("promql", "message"),
    [
        ('"text"', "a string"),
        ("vector(1)[300000s:1s]", "250,000 samples"),
        ("vector(1)[4000000s:1s]", "32 MB"),
    ],
)
def test_an_answer_that_cannot_be_used_is_refused(access, promql, message):
    with pytest.raises(Rejected, match=message):
        client(access, timeout="1m").query(promql, NOW)


def test_a_slow_evaluation_is_the_querys_fault(access, monkeypatch):
    monkeypatch.setattr("migprobe.prometheus.client.STORE_SHARE", 0.01)
    with pytest.raises(Rejected, match="timed out"):
        client(access).query("count_over_time(vector(time())[5000000s:1s])", NOW)


@pytest.mark.parametrize(
    ("missing", "cause"),
    [
        ("basicAuth", "HTTP 401"),
        ("caFile", "certificate verify failed"),
        # Under TLS 1.3, the server's alert races with its closing the connection.
        ("clientCertificate", "certificate|reset|EOF|Broken pipe"),
    ],
)
def test_each_credential_is_needed(access, missing, cause):
    with pytest.raises(Unreachable, match=f"^{access['url']}: .*({cause})"):
        client(access, **{missing: None}).query("1", NOW)


def test_a_replaced_ca_is_used_at_once(access, tmp_path):
    other = Authority(tmp_path).certificate
    prometheus = client(access, caFile=other)
    with pytest.raises(Unreachable, match="certificate verify failed"):
        prometheus.query("1", NOW)
    other.write_text("not a certificate")
    with pytest.raises(Unreachable, match=r"(?i)certificate"):
        prometheus.query("1", NOW)
    other.write_bytes(access["caFile"].read_bytes())
    assert prometheus.query("1", NOW)


def test_a_wrong_address_is_not_blamed_on_the_query(access):
    with pytest.raises(Unreachable, match=r"HTTPS server|reset"):
        client({"url": access["url"].replace("https", "http")}).query("1", NOW)
    with pytest.raises(Unreachable, match="HTTP 404"):
        client(access, url=access["url"] + "/wrong").query("1", NOW)


def test_victoria_metrics_does_not_blame_a_wrong_prefix_on_the_query(victoria):
    with pytest.raises(Unreachable, match="HTTP 400"):
        client({"url": victoria.url + "/wrong"}).query("1", NOW)


def test_victoria_metrics_returns_the_newest_samples_as_they_are(victoria):
    now = int(time.time()) - 0.5
    row = Row(metric={"__name__": "busy", "gpu": "0"}, values=[(now - i, i) for i in (9, 4, 1, 0)])
    victoria.add(row)
    assert victoria.client.query("busy[1m]", now) == [row]
    assert victoria.client.query("sum(busy)", now)[0].values == [(now, 0)]
