"""300 kernels with random signatures. Each copies every field that it uses to 8-byte slots."""

import random
import struct
from dataclasses import dataclass

import pytest
from support import write

import kernport as kp

NUMBERS = {
    "bool": "?", "signed char": "b", "unsigned char": "B", "short": "h", "unsigned short": "H", "int": "i",
    "unsigned": "I", "long long": "q", "size_t": "Q", "float": "f", "double": "d", "__half": "e",
}  # fmt: skip
VECTORS = {
    "char3": ("signed char", 3),
    "int4": ("int", 4),
    "float3": ("float", 3),
    "double2": ("double", 2),
}


@dataclass
class Sample:
    value: object
    leaves: list  # of (C++ expression, bytes)
    corruptions: list


class Generator:
    def __init__(self):
        self.random = random.Random(8)
        self.structs = {}
        self.text = "#include <cuda_fp16.h>\ntemplate <class T> __device__ void put(size_t* out, T x) { memcpy(out, &x, sizeof x); }\n"
        for index in range(40):
            self.add_struct(f"S{index}")

    def pick_type(self, struct_share):
        small = [name for name in self.structs if len(self.sample(name, "").leaves) < 12]
        if small and self.random.random() < struct_share:
            return self.random.choice(small if struct_share < 0.2 else list(self.structs))
        return self.random.choice([*NUMBERS, *NUMBERS, *VECTORS])

    def add_struct(self, name):
        fields = [
            (f"f{i}", self.pick_type(0.15), self.random.choice([0, 0, 0, 2, 5]))
            for i in range(self.random.randint(1, 5))
        ]
        body = "".join(
            f"{kind} {field}{f'[{count}]' if count else ''}; " for field, kind, count in fields
        )
        self.text += f"struct {self.random.choice(['', '', '', 'alignas(16)', 'alignas(64)']) if self.plain(fields) else ''} {name} {{ {body}}};\n"
        self.structs[name] = fields

    def plain(self, fields):
        return all(kind not in self.structs for _, kind, _ in fields)

    def sequence(self, kind, paths):
        items = [self.sample(kind, path) for path in paths]
        values = [item.value for item in items]
        wrong = [values[1:], [*values[:-1], self.random.choice(items[-1].corruptions)]]
        return Sample(values, [leaf for item in items for leaf in item.leaves], wrong)

    def number(self, code, path):
        if code in "efd":
            value, wrong = self.random.uniform(-1000, 1000), [10**400, None, "1"]
        elif code == "?":
            value, wrong = self.random.random() < 0.5, [2, 0.5]
        else:
            size = 2 ** (8 * struct.calcsize(code))
            least = -size // 2 if code.islower() else 0
            value, wrong = (
                self.random.randrange(least, least + size),
                [least - 1, least + size, 1.5],
            )
        return Sample(value, [(path, struct.pack(code, value).ljust(8, b"\0"))], wrong)

    def sample(self, kind, path):
        if kind in NUMBERS:
            return self.number(NUMBERS[kind], path)
        if kind in VECTORS:
            return self.sequence(
                VECTORS[kind][0], [f"{path}.{axis}" for axis in "xyzw"[: VECTORS[kind][1]]]
            )
        fields = {
            name: self.sequence(inner, [f"{path}.{name}[{i}]" for i in range(count)])
            if count
            else self.sample(inner, f"{path}.{name}")
            for name, inner, count in self.structs[kind]
        }
        value = {name: field.value for name, field in fields.items()}
        name = self.random.choice(list(fields))
        wrong = [
            {**value, "extra": 0},
            {**value, name: fields[name].corruptions[-1]},
            {k: v for k, v in value.items() if k != name},
        ]
        return Sample(value, [leaf for field in fields.values() for leaf in field.leaves], wrong)

    def add_kernel(self, index):
        """Return its arguments, and the bytes that it should write."""
        kinds = [
            self.pick_type(0.2)
            for _ in range(index % 41 if index < 82 else self.random.randint(0, 8))
        ]
        samples = [self.sample(kind, f"p{i}") for i, kind in enumerate(kinds)]
        leaves = [
            leaf for sample in samples if self.random.random() < 0.75 for leaf in sample.leaves
        ]
        parameters = ", ".join(f"{kind} p{i}" for i, kind in enumerate(kinds))
        body = "".join(f"put(echo + {i}, {path}); " for i, (path, _) in enumerate(leaves))
        self.text += f"__global__ void k{index}({parameters}) {{ {body}}}\n"
        return samples, b"".join(data for _, data in leaves)


def test_every_field_arrives_and_every_corruption_is_refused(tmp_path):
    generator = Generator()
    generator.text += "__device__ size_t echo[2048];\n"
    kernels = [generator.add_kernel(index) for index in range(300)]
    library = kp.load(write(tmp_path / "random.cu", generator.text))
    echo = library.globals["echo"]
    for index, (samples, expected) in enumerate(kernels):
        kernel, values = library[f"k{index}"], [sample.value for sample in samples]
        echo.write(bytes(echo.nbytes))
        for place, sample in enumerate(samples):
            for wrong in sample.corruptions:
                with pytest.raises(kp.ArgumentError, match=rf"\): argument {place + 1}\b"):
                    kernel(*values[:place], wrong, *values[place + 1 :], threads=1)
        assert not any(echo.tobytes())
        kernel(*values, threads=1)
        assert echo.tobytes() == expected.ljust(echo.nbytes, b"\0"), kernel.signature
