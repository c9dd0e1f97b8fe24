"""The signing proxy beside the operator."""

import json
import shutil
import threading
import time
from contextlib import closing
from http.server import ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import requests
import yaml

from migprobe.prometheus.client import Prometheus
from migsandbox import prometheus as sandbox
from migsandbox.bundled import CHART
from migsandbox.control_plane import ControlPlane
from migsandbox.errors import SandboxError
from migsandbox.guard import PASSWORD, USERNAME
from migsandbox.loopback import LOOPBACK
from migsandbox.processes import Processes
from tests.integration.chart.test_values import settings_of
from tests.support.examples import EXAMPLES, load
from tests.support.managed import Handler

CLOUDS = ("eks", "aks", "gke")
TOKEN_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"


def values_for(cloud):
    return load(EXAMPLES / f"values/{cloud}.yaml")


@pytest.fixture(scope="module")
def render(helm):
    def render(values, *options, chart=CHART):
        text = helm("template", chart, f"--set-json={json.dumps(values)}", *options)
        objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
        return {f"{each['kind']}/{each['metadata']['name']}": each for each in objects}

    return render


@pytest.mark.parametrize("cloud", CLOUDS)
def test_each_example_has_a_proxy_where_the_operator_looks(render, cloud):
    objects = render(values := values_for(cloud))
    deployment = objects["Deployment/migprobe"]
    operator, proxy = deployment["spec"]["template"]["spec"]["containers"]
    assert (operator["name"], proxy["image"]) == (
        "operator",
        values["prometheus"]["proxy"]["image"],
    )
    url = urlsplit(settings_of(deployment).prometheus.url)
    if cloud == "aks":  # its proxy takes a port, and no address
        assert {"name": "LISTENING_PORT", "value": str(url.port)} in proxy["env"]
    else:
        assert [each for each in proxy["args"] if each.endswith(f"={LOOPBACK}:{url.port}")]
    (rule,) = objects["NetworkPolicy/migprobe"]["spec"]["ingress"]
    assert [each["port"] for each in rule["ports"]] == [8080]


def test_only_the_operators_account_gets_the_identity(render):
    objects = render(values := values_for("eks"))
    accounts = {name: each for name, each in objects.items() if each["kind"] == "ServiceAccount"}
    annotations = accounts.pop("ServiceAccount/migprobe")["metadata"]["annotations"]
    assert annotations == values["serviceAccount"]["annotations"]
    assert accounts
    assert "role-arn" not in str(accounts)


def test_a_restricted_namespace_admits_it_and_the_proxy_gets_no_token_or_secret(render, programs):
    def kubectl(*arguments, stdin=""):
        kubeconfig = f"--kubeconfig={plane.kubeconfig}"
        return processes.run(programs / "kubectl", kubeconfig, *arguments, stdin=stdin)

    def admitted(spec):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec}
        options = ("--dry-run=server", "--validate=strict", "--output=json", "--filename=-")
        return json.loads(kubectl("create", *options, stdin=json.dumps(pod)))["spec"]

    with closing(Processes()) as processes:
        (plane := ControlPlane(processes, programs)).start()
        kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
        kubectl("create", "serviceaccount", "migprobe")
        for cloud in CLOUDS:
            objects = render(values_for(cloud), "--set=prometheus.basicAuth.secret=login")
            spec = objects["Deployment/migprobe"]["spec"]["template"]["spec"]
            pod = admitted(spec)
            kinds = {each["name"]: min(each.keys() - {"name"}) for each in pod["volumes"]}
            operator, proxy = (
                {mount["mountPath"]: kinds[mount["name"]] for mount in each["volumeMounts"]}
                for each in pod["containers"]
            )
            assert operator == {"/etc/migprobe/basic-auth": "secret", TOKEN_FOLDER: "projected"}
            assert proxy == {TOKEN_FOLDER: "emptyDir"}
        del spec["containers"][1]["securityContext"]
        with pytest.raises(SandboxError, match="violates PodSecurity"):
            admitted(spec)


def test_the_operator_reads_through_a_proxy_that_alone_has_the_credentials(render, programs):
    def sign(path, fields):
        with requests.Session() as session:
            session.trust_env, session.auth = False, (USERNAME, PASSWORD)
            session.verify = str(store.guard.authority)
            session.cert = str(store.guard.certificate), str(store.guard.key)
            paths.append(path)
            reply = session.post(f"{store.url}/api/v1/query", fields, timeout=10)
        return reply.status_code, reply.json()

    with closing(Processes()) as processes, ThreadingHTTPServer((LOOPBACK, 0), Handler) as proxy:
        store = sandbox.Prometheus(processes, programs, [], guarded=True)
        store.start(processes.port(), 1)
        store.wait_until_scraping()
        values = json.dumps(values_for("eks")).replace(":8005", f":{proxy.server_port}")
        settings = settings_of(render(json.loads(values))["Deployment/migprobe"]).prometheus
        assert settings.url.startswith(f"http://{LOOPBACK}:{proxy.server_port}/")
        proxy.answer, paths = sign, []
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            for promql in ("vector(2)", "vector(2)" + " " * 10_000):
                assert Prometheus(settings).query(promql, time.time())[0].values[0][1] == 2
        finally:
            proxy.shutdown()
    assert paths == ["/workspaces/ws-EXAMPLE/api/v1/query"] * 2


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("https://aps-workspaces.example.com", "must be the proxy's"),
        ("http://127.0.0.1.example.com:8005", "must be the proxy's"),
        ("http://127.0.0.1:8080/workspaces/a", "operator.port"),
    ],
)
def test_a_url_that_would_miss_the_proxy_is_refused(render, url, message):
    with pytest.raises(SandboxError, match=message):
        render(values_for("eks"), f"--set=prometheus.url={url}")


def test_the_values_of_a_release_from_before_the_proxy_still_render(render, tmp_path):
    """`helm upgrade --reuse-values` puts them in place of the chart's defaults."""
    chart, old = shutil.copytree(CHART, tmp_path / "chart"), load(CHART / "values.yaml")
    del old["serviceAccount"], old["prometheus"]["proxy"], old["burner"]["schedulerName"]
    (chart / "values.yaml").write_text(yaml.safe_dump(old))
    deployment = render({"prometheus": {"url": "http://p"}}, chart=chart)["Deployment/migprobe"]
    assert len(deployment["spec"]["template"]["spec"]["containers"]) == 1
