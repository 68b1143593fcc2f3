"""Runs the cases that every binding shares."""

import functools
import json

import pytest
from support import KERNELS, ROOT

import kernport as kp

FILES = [json.loads(path.read_text()) for path in sorted((ROOT / "tests/cases").glob("*.json"))]
CASES = [
    pytest.param(file["source"], case, id=case["name"]) for file in FILES for case in file["cases"]
]

load = functools.cache(kp.load)


def make(spec):
    if not isinstance(spec, dict):
        return spec
    if "wide" in spec:
        return int(spec["wide"])
    if "pointer" in spec:
        return kp.Pointer(spec["pointer"])
    if "freed" in spec:
        with kp.zeros(3, spec["freed"]) as buffer:
            return buffer
    return kp.array(spec["data"], spec["dtype"])


@pytest.mark.parametrize(("source", "case"), CASES)
def test_case(source, case):
    specs = {**{str(i): spec for i, spec in enumerate(case["args"])}, **case.get("named", {})}
    values = {key: make(spec) for key, spec in specs.items()}

    def call():
        positional = [value for key, value in values.items() if key.isdigit()]
        named = {key: value for key, value in values.items() if not key.isdigit()}
        load(KERNELS / source)[case["kernel"]](*positional, **named, **case["options"])
        kp.synchronize()

    if "error" in case:
        with pytest.raises(getattr(kp, case["error"])) as raised:
            call()
        for part in case["message"]:
            assert part in str(raised.value)
    else:
        call()
    for key, spec in specs.items():
        if isinstance(spec, dict) and "data" in spec:
            assert values[key].tolist() == case.get("expect", {}).get(key, spec["data"])
