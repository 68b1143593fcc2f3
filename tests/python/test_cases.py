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


def make(spec, library):
    if isinstance(spec, list):
        return [make(item, library) for item in spec]
    if not isinstance(spec, dict):
        return spec
    if "record" in spec:
        return {name: make(item, library) for name, item in spec["record"].items()}
    if "complex" in spec:
        return complex(*spec["complex"])
    if "bytes" in spec:
        return bytes(spec["bytes"])
    if "wide" in spec:
        return int(spec["wide"])
    if "pointer" in spec:
        return kp.Pointer(spec["pointer"])
    if "freed" in spec:
        with kp.zeros(3, spec["freed"]) as buffer:
            return buffer
    buffer = kp.empty(
        spec.get("shape", len(spec["data"])), library.types.get(spec["dtype"], spec["dtype"])
    )
    buffer.write(make(spec["data"], library))
    return buffer


@pytest.mark.parametrize(("source", "case"), CASES)
def test_case(source, case):
    specs = {**{str(i): spec for i, spec in enumerate(case["args"])}, **case.get("named", {})}
    library = load(KERNELS / source)
    values = {key: make(spec, library) for key, spec in specs.items()}

    def call():
        positional = [value for key, value in values.items() if key.isdigit()]
        named = {key: value for key, value in values.items() if not key.isdigit()}
        library[case["kernel"]](*positional, **named, **case["options"])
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
            actual = values[key].tolist()
            flat = [item for row in actual for item in row] if "shape" in spec else actual
            assert flat == make(case.get("expect", {}).get(key, spec["data"]), library)
