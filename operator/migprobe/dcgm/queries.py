"""Parts of queries that hold for any exporter's names and for lower-cased labels."""

from collections.abc import Callable, Iterable

from migprobe.dcgm.dialects import NODE_LABELS, POD_LABELS

GPU = "UUID, uuid"
DEVICE = f"{GPU}, GPU_I_ID, gpu_i_id"
NODE = ", ".join(NODE_LABELS)
CARD = f"{GPU}, {NODE}, gpu, modelName, modelname"
PLACE = f"{CARD}, GPU_I_ID, gpu_i_id, GPU_I_PROFILE, gpu_i_profile"
"""All that names a device, and nothing of its pod or its scrape."""
PODS = ", ".join(name for pair in POD_LABELS.items() for name in pair)
WHOLE = 'GPU_I_ID="", gpu_i_id=""'
SLICE = ('GPU_I_ID!=""', 'gpu_i_id!=""')
SIZES = (1, 2, 3, 4, 7)


def either(parts: Iterable[str]) -> str:
    """With no parts it is a valid query that has no result."""
    return f"({' or '.join(parts) or 'vector(0) > 0'})"


def sizes(select: Callable[[str], str], among: Iterable[int] = SIZES) -> str:
    """Each slice's number of compute slices. `select` takes a matcher, and gives series."""
    return either(
        f"{size} * group by ({PLACE}) "
        + either(select(f'{name}=~"{size}g.*"') for name in ("GPU_I_PROFILE", "gpu_i_profile"))
        for size in among
    )


def not_of_size(size: int) -> str:
    return f'GPU_I_PROFILE!~"{size}g.*", gpu_i_profile!~"{size}g.*"'


def over_smallest(size: str) -> str:
    """Each slice's size over that of the smallest on its GPU."""
    return f"({size} / on ({GPU}) group_left min by ({GPU}) ({size}))"
