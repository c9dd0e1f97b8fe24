import pytest

from migprobe.api.wording import phrase
from tests.support.explaining import diagnosis, gist
from tests.support.history import RATIO, UNITS
from tests.support.pastes import ENGINE, LISTING, line, row, sliced


@pytest.mark.parametrize("order", [1, -1])
def test_files_about_one_machine_are_combined(order):
    model = "NVIDIA A100-SXM..."
    texts = [
        LISTING,
        row(0, 0, "N/A", model, mig="Enabled") + row(1, 9000, "N/A", model),
        sliced(ENGINE, 0, 3) + sliced(ENGINE, 0, 9),
        "#Entity GRACT\nGPU 1 0.0\nGPU-I 0 0\nGPU-I 1 0\n",
    ][::order]
    answer = diagnosis(*texts)
    assert gist(answer) == (2, 2, {"AllocatedButIdle", "GpuUtilAbsentOnMig"})


@pytest.mark.parametrize("name", UNITS)
def test_the_unit_of_the_ratio_is_that_of_its_exporter(name):
    level, gpus = UNITS[name]
    lines = [line("DCGM_FI_PROF_SM_ACTIVE", 0.01, pod="p0", UUID="GPU-0", Hostname="a")]
    for gpu, (node, metrics) in enumerate(gpus):
        labels = {"gpu": gpu, "UUID": f"GPU-{gpu}", "Hostname": node, "pod": f"p{gpu}"}
        for metric, values in metrics.items():
            lines += [
                line(metric, v, **labels) for v in (values if type(values) is list else [values])
            ]
    answer = diagnosis("".join(lines))
    assert ("HollowLoad" in gist(answer)[2]) is ((level or 0) >= 0.9)
    assert (phrase("unknown_unit") in answer.next) is (level is None)


def test_a_ratio_of_no_known_unit_is_no_reading():
    answer = diagnosis(line(RATIO, 1))
    assert (answer.findings, answer.exit_code) == ([], 3)


@pytest.mark.parametrize(("value", "wrong"), [(1.7, True), (70, False), (170, True)])
def test_the_ratio_is_out_of_range_in_its_own_unit(value, wrong):
    assert ("ValueOutOfRange" in gist(diagnosis(line(RATIO, value, pod="a")))[2]) is wrong
