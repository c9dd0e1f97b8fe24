from migprobe.api.evidence import Slice, Telemetry
from migprobe.dcgm.correction import corrected_query, factors


def test_a_slice_is_scaled_by_its_size_over_the_smallest():
    assert factors(["3g.40gb", "2g.20gb", "unknown"]) == {"3g.40gb": 1.5, "2g.20gb": 1}


def test_a_query_has_each_size_once_and_nothing_else_of_a_profiles_name():
    profiles = ["1g.10gb", '1g.20gb"}', "1c.3g.40gb"]
    layout = [Slice(id=str(n), profile=each) for n, each in enumerate(profiles)]
    assert corrected_query("m", Telemetry(queries=[], time=0, layout=layout)) == (
        'max by (GPU_I_ID) (m{UUID="$uuid",GPU_I_PROFILE=~"1c.3g.*"} * 3 or '
        'm{UUID="$uuid",GPU_I_PROFILE=~"1g.*"})'
    )
