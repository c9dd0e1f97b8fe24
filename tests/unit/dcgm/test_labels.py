import pytest

from migprobe.dcgm.labels import DeviceKey, node_label, workload_of
from tests.support.scenes import Scene


@pytest.mark.parametrize(
    ("labels", "workload"),
    [
        ({"pod": "nvidia-dcgm-exporter-x"}, None),
        ({"pod": "dcgm-check-1", "pod_name": "nvidia-dcgm-exporter-x"}, ("pod", "m/dcgm-check-1")),
        ({"pod": "agent", "job": "agent", "exported_pod": "dcgm-exporter-x"}, None),
        ({"pod": "gpu-metrics-x", "container": "dcgm-exporter"}, None),
        ({"pod": "dcgm-check-1", "namespace": "m"}, ("pod", "m/dcgm-check-1")),
        (
            {"pod": "e", "exported_pod": "", "pod_name": "p", "pod_namespace": "n"},
            ("pod_name", "n/p"),
        ),
    ],
)
def test_the_exporters_own_pod_is_no_workload(labels, workload):
    assert workload_of(labels, burner="m/dcgm-check-1") == workload


def test_the_burner_and_each_spelling_of_the_labels_give_one_key():
    device = Scene().evidence().burner.device
    labels = {"UUID": device.uuid, "GPU_I_ID": str(device.instance.id)}
    lower = {name.lower(): value.lower() for name, value in labels.items()}
    assert DeviceKey.of(labels) == DeviceKey.of(lower) == DeviceKey.of_device(device)


def test_an_address_names_the_node_only_for_want_of_a_name():
    assert node_label({"instance": "10.0.0.7:9400", "Hostname": "", "node": "a"}) == "node"
    assert node_label({"instance": "10.0.0.7:9400"}) == "instance"
