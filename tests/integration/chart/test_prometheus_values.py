from pathlib import Path

import pytest
import yaml

from migprobe.controller.settings import Settings
from migsandbox.bundled import CHART
from migsandbox.errors import SandboxError


@pytest.fixture(scope="module")
def render(helm):
    """Gives the operator's settings, and the source of each mounted file. It needs no cluster."""

    def render(*values):
        options = (f"--set={value}" for value in ("prometheus.url=https://p/x", *values))
        only = "--show-only=templates/operator.yaml"
        text = helm("template", CHART, only, *options)
        pod = yaml.safe_load(text)["spec"]["template"]["spec"]
        (container,) = pod["containers"]
        folders = {m["name"]: m["mountPath"] for m in container.get("volumeMounts", [])}
        files = {}
        for volume in pod.get("volumes", []):
            source = volume.get("secret") or volume["configMap"]
            name = source.get("secretName") or f"configmap {source['name']}"
            for item in source["items"]:
                files[Path(folders[volume["name"]], item["path"])] = name, item["key"]
        return Settings.model_validate_json(container["env"][0]["value"]), files

    return render


def test_the_defaults_mount_nothing(render):
    settings, files = render()
    assert settings.queries_enabled
    assert settings.prometheus == type(settings.prometheus)(url="https://p/x")
    assert not files


def test_plain_values_reach_the_operator(render):
    settings, _ = render(
        "queries.enabled=false",
        "prometheus.timeout=1m,prometheus.retries=0",
        "prometheus.headers.X-Scope-OrgID=a,prometheus.matchers.cluster=no",
    )
    access = settings.prometheus
    assert not settings.queries_enabled
    assert (access.timeout, access.retries) == (60, 0)
    assert (access.headers, access.matchers) == ({"X-Scope-OrgID": "a"}, {"cluster": "no"})


def test_each_file_comes_from_the_key_that_was_named(render):
    settings, files = render(
        "prometheus.bearerToken.secret=a,prometheus.bearerToken.key=jwt",
        "prometheus.ca.secret=b,prometheus.clientCertificate.secret=b",
    )
    access = settings.prometheus
    assert files == {
        access.token_file: ("a", "jwt"),
        access.ca_file: ("b", "ca.crt"),
        access.client_certificate.certificate_file: ("b", "tls.crt"),
        access.client_certificate.key_file: ("b", "tls.key"),
    }


def test_the_values_for_openshift(render):
    settings, files = render(
        "prometheus.bearerToken.serviceAccount=true",
        "prometheus.ca.configMap=openshift-service-ca.crt,prometheus.ca.key=service-ca.crt",
    )
    access = settings.prometheus
    assert access.token_file == Path("/var/run/secrets/kubernetes.io/serviceaccount/token")
    assert files == {access.ca_file: ("configmap openshift-service-ca.crt", "service-ca.crt")}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("url=https://me:hunter2@p", "must not hold a user"),
        ("url=me:hunter2 @p", "must not hold a user"),
        ("url=https://p?token=hunter2", "must not have a query"),
        ("url=p:9090", "prometheus/url"),
        ("url=", "prometheus.url is required"),
        ("headers.authorization=hunter2", "use bearerToken"),
        ("basicAuth.password=hunter2", "'password' not allowed"),
        ("bearertoken.secret=a", "'bearertoken' not allowed"),
        ("ca.configmap=a", "'configmap' not allowed"),
        ("matchers.a-b=c", "a-b"),
        ("retries=6", "retries"),
        ("basicAuth.secret=a bearerToken.serviceAccount=true", "only one"),
        ("ca.secret=a ca.configMap=b", "only one"),
        ("url=http://p bearerToken.serviceAccount=true", "need an https"),
    ],
)
def test_bad_values_are_refused_and_no_secret_is_quoted(render, values, message):
    pairs = values.split() if "@" not in values else [values]
    with pytest.raises(SandboxError, match=message) as caught:
        render(*(f"prometheus.{pair}" for pair in pairs))
    assert "hunter2" not in str(caught.value)
