"""What examples/ holds. Argo CD's test data doubles as a sample of every state of a probe."""

import yaml

from migsandbox.bundled import EXAMPLE_PROBE

EXAMPLES = EXAMPLE_PROBE.parent
CUSTOMIZATIONS = EXAMPLES / "argocd/resource_customizations/migprobe.dev"


def load(path):
    return yaml.safe_load(path.read_text())


def manifests(kind):
    files = sorted(EXAMPLES.rglob("*.yaml"))
    documents = (each for file in files for each in yaml.safe_load_all(file.read_text()))
    return [each for each in documents if each.get("kind") == kind]


def states(kind="UtilizationProbe"):
    return {file.stem: load(file) for file in sorted((CUSTOMIZATIONS / kind).glob("testdata/*"))}
