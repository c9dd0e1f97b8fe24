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
    ("attempt", "cause", "words"),
    [
        (lambda: Driver(missing), "NoDevice", "no NVIDIA driver here: libcuda.so.1"),
        (lambda: driver(version=12040).start(13), "DriverTooOld", "CUDA 12.4, .* driver 580"),
        (lambda: driver(version=11080).start(12), "DriverTooOld", "CUDA 11.8, .* driver 525"),
        (lambda: driver(init=100).start(13), "NoDevice", "cuInit gave error 100, its name"),
        (lambda: driver(context=2).make_context(None), "OutOfMemory", "error 2"),
        (lambda: driver(context=46).make_context(30), "OutOfMemory", "only 30 MiB free"),
        (lambda: driver(context=46).make_context(9000), "NoDevice", "error 46"),
    ],
)
def test_the_cause(attempt, cause, words):
    with pytest.raises(BurnError, match=words) as raised:
        attempt()
    assert raised.value.cause == cause


@pytest.mark.parametrize("version", [12000, 13000])
def test_any_driver_of_the_builds_major_version_or_later_will_do(version):
    driver(version).start(12)
    assert driver(version).uuid().bytes == bytes([1] * 16)
