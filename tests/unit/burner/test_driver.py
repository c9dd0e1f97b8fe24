"""The driver's refusals, from a stand-in for libcuda."""

import ctypes
from types import SimpleNamespace

import pytest

from migburn.driver import Driver
from migburn.failure import BurnError


def driver(version=13000, init=0, context=0):
    def get_version(result):
        result._obj.value = version

    def get_error_string(status, result):
        result._obj.value = b"its name"

    library = SimpleNamespace(
        cuDriverGetVersion=get_version,
        cuGetErrorString=get_error_string,
        cuInit=lambda _: init,
        cuDeviceGet=lambda *_: 0,
        cuDeviceGetUuid_v2=lambda result, _: ctypes.memset(result, 1, 16) and 0,
        cuDevicePrimaryCtxRetain=lambda *_: context,
    )
    return Driver(lambda _: library)


def missing(name):
    raise OSError(f"{name}: cannot open shared object file")


@pytest.mark.parametrize(
    ("attempt", "cause", "facts"),
    [
        (lambda: Driver(missing), "NoDevice", "libcuda.so.1"),
        (lambda: driver(version=12040).start(13), "DriverTooOld", "12.4.* 580"),
        (lambda: driver(version=11080).start(12), "DriverTooOld", "11.8.* 525"),
        (lambda: driver(init=100).start(13), "NoDevice", "cuInit.* 100.* its name"),
        (lambda: driver(context=2).make_context(None), "OutOfMemory", r"\b2\b"),
        (lambda: driver(context=46).make_context(30), "OutOfMemory", "30 MiB"),
        (lambda: driver(context=46).make_context(9000), "NoDevice", "46"),
    ],
)
def test_the_cause(attempt, cause, facts):
    with pytest.raises(BurnError, match=facts) as raised:
        attempt()
    assert raised.value.cause == cause


@pytest.mark.parametrize("version", [12000, 13000])
def test_any_driver_of_the_builds_major_version_or_later_will_do(version):
    driver(version).start(12)
    assert driver(version).uuid().bytes == bytes([1] * 16)
