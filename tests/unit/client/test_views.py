import re

from rich.console import Console

from migprobe.client.overview import overview
from migprobe.client.views import overview_view
from tests.support.fleet_world import BUSY, HOUR, PASS, SLICE, World, node


def test_status_names_the_unchecked_slices_of_a_pass_and_its_counts_add_up():
    nodes = [node(f"n{n:02}", slices=2) for n in range(15)]
    world = World(nodes, coverage="EverySlice")
    world.play(lambda name, _: PASS if name == "n00" else BUSY)
    found, console = overview([world.probe], world.now + 3 * HOUR), Console(width=999)
    with console.capture() as printed:
        console.print(overview_view(found))
    text = printed.get()
    assert re.search(r"Passed +TelemetryAgrees +2/30 +28 +3h", text)
    assert f"2 {SLICE} on n01" in text
    listed = re.findall(rf"(\d+) (?:{SLICE} on|more)", text)
    assert sum(map(int, listed)) == found.causes[0].targets == 28
