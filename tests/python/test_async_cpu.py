"""KERNPORT_CPU_ASYNC, which holds for a whole process."""

import pytest
from support import LOAD_RUNTIME, python

pytestmark = pytest.mark.unsanitized("it runs on the CPU device")
PRELUDE = f"""
import os, time
import numpy as np
{LOAD_RUNTIME}
x, out = kp.zeros(1, "int32"), kp.zeros(1, "int32")
lib.slow_set(x, 0, 0, 0, threads=1)
lib.slow_copy(x, out, 0, 0, threads=1)
first, second = kp.Stream(), kp.Stream()
kp.synchronize()
"""


def printed(script, setting="1", **variables):
    return python(
        PRELUDE + script, KERNPORT_DEVICE="cpu", KERNPORT_CPU_ASYNC=setting, **variables
    ).stdout.strip()


@pytest.mark.parametrize(
    ("setting", "wait", "expected"),
    [("1", "", "[0]"), ("1", "second.wait(first)", "[7]"), ("0", "", "[7]"), (None, "", "[7]")],
)
def test_a_missing_wait_gives_the_old_value(setting, wait, expected):
    script = f"""
lib.slow_set(x, 1, 7, 10**8, threads=1, stream=first)
{wait}
lib.slow_copy(x, out, 1, 0, threads=1, stream=second)
second.synchronize()
print(out.tolist())
"""
    assert printed(script, setting) == expected


def test_work_goes_on_with_no_wait():
    script = """
flag = kp.zeros(1, "int32", memory="pinned")
seen = flag.numpy(copy=False)
lib.slow_set(flag, 1, 7, 0, threads=1, stream=first)
while seen[0] != 7 or not first.done:
    time.sleep(0.001)
print(seen)
"""
    assert printed(script) == "[7]"


@pytest.mark.parametrize("wait", ["kp.synchronize()", "first.synchronize()", "x.tolist()"])
def test_a_fault_is_raised_by_the_next_wait_and_once(wait):
    script = f"""
lib.slow_set(None, 1, 7, 0, threads=1, stream=first)
try:
    {wait}
except kp.DeviceError as error:
    print(error)
lib.slow_set(x, 1, 3, 0, threads=1)
print(x.tolist())
"""
    fault, value = printed(script).splitlines()
    assert fault.startswith("slow_set faulted on the CPU")
    assert value == "[3]"


def test_the_host_s_own_memory_is_ready_when_the_call_returns():
    script = """
plain, adopted = np.zeros(1, "int32"), np.zeros(1, "int32")
lib.slow_set(plain, 1, 7, 0, threads=1, stream=first)
lib.slow_set(buffer := kp.from_dlpack(adopted), 1, 8, 0, threads=1, stream=first)
print(plain, adopted)
"""
    assert printed(script) == "[7] [8]"


def test_checks_follow_queued_work():
    script = """
fresh = kp.empty(1, "int32")
with first:
    fresh.fill(1)
    lib.scale.check(fresh.view("float32"), 2, 1, threads=1)
    lib.scale(fresh.view("float32"), 2, 1, threads=1)
    try:
        lib.scale(kp.empty(1, "float32"), 2, 1, threads=1)
    except kp.CheckError as error:
        print(fresh.tolist(), error.findings[0]["kind"])
"""
    assert printed(script, KERNPORT_CHECK="1") == "[2] uninitialized"


def test_copies_between_devices_follow_the_work_of_both():
    script = """
with kp.device("cpu:1"):
    there, stream = kp.zeros(1, "int32"), kp.Stream()
    lib.slow_set(there, 1, 7, 0, threads=1, stream=stream)
x.write(there, stream=first)
there.fill(9)
print(x.tolist(), there.tolist())
"""
    assert printed(script, KERNPORT_CPU_DEVICES="2") == "[7] [9]"


def test_a_forked_child_is_refused():
    script = """
lib.slow_set(x, 1, 7, 0, threads=1)
if os.fork() == 0:
    try:
        x.tolist()
    except kp.DeviceError as error:
        print("forked" in str(error), flush=True)
    os._exit(0)
os.wait()
print(x.tolist())
"""
    assert printed(script).split() == ["True", "[7]"]


def test_another_setting_is_refused():
    result = python("kp.device('cpu')", check=False, KERNPORT_CPU_ASYNC="yes")
    assert 'KERNPORT_CPU_ASYNC is "yes". Set it to 0 or 1.' in result.stderr
