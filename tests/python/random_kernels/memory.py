"""Statements that use memory. A thread owns two cells in each of local, shared and global memory."""

from dataclasses import dataclass

import numpy as np

from random_kernels.expressions import UNSIGNED, Expression, applied, constant, cut, named
from random_kernels.model import BINS_IN_ROW, CELLS, SPACES, unsigned
from random_kernels.statements import VARIABLES, assignment, plain, sequence

# Each row of bins has one operation, so that the order of the threads does not matter.
ATOMICS = [("Add", "u64", np.add), ("Add", "u32", np.add), ("Xor", "u32", np.bitwise_xor)]
ATOMICS += [("Max", "u64", np.maximum), ("Max", "u32", np.maximum), ("Or", "u64", np.bitwise_or)]
ATOMICS += [("Min", "s64", np.minimum), ("Min", "s32", np.minimum)]
BARRIER = plain("__syncthreads();", lambda *_: None)


def memory_kinds(place):
    kinds = [store, store, use_array, count, use_cells, use_cells, use_cells]
    return kinds + [update] * (place.cell >= 4) + [exchange, count_in_block] * place.whole_block


def dtype_of(name):
    return np.dtype(f"{name[0].replace('s', 'i')}{int(name[1:]) // 8}")


def store(place):
    """Write one of the thread's own words of the output."""
    value = place.make.number(place.random.choice([32, 64]), 1)
    index, at = place.random.choice(
        [
            ("TOTAL * 2 - 1 - GID", lambda k: k.total * 2 - 1 - k.gid),
            ("(TOTAL + GID) * 2", lambda k: (k.total + k.gid) * 2),
            ("(TOTAL + GID) * 2 + 1", lambda k: (k.total + k.gid) * 2 + 1),
        ]
    )

    def effect(frame, active):
        frame.launch.out[at(frame.launch)[active]] += value.value(frame)[active]

    return plain(f"g.out[{index}] += {value};", effect)


def use_array(place):
    """Write and read a local array of the function's own."""
    name, value = place.random.choice(VARIABLES[32]), place.make.number(32, 1)
    to, source = place.make.below(4), place.make.below(4)

    def exchanged(frame, active):
        frame.local[active, to.value(frame)[active]] = value.value(frame)[active]
        return frame.values[name] ^ frame.local[frame.launch.gid, source.value(frame)]

    return assignment(name, f"local[{to}] = {value}; {name} ^= local[{source}];", exchanged)


def some_space(place, first=0):
    """Give the number of a state space, which may differ from one thread to the next."""
    if place.random.random() < 0.7:
        return constant(place.random.randrange(first, len(SPACES)), 32)
    chosen = place.random.choice([place.make, place.make_for_block]).below(len(SPACES) - first)
    return applied(f"({chosen} + {first})", lambda x: x + np.uint64(first), 32, chosen)


@dataclass
class Access:
    """A number or a vector in a cell of one of the block's threads."""

    element: str
    count: int
    space: Expression
    thread: Expression
    cell: Expression
    part: Expression

    @classmethod
    def some(cls, place, space, thread=None, elements=("u8", "s8", "u16", "s16", "s32", "u64")):
        random = place.random
        sizes = {(each, n): dtype_of(each).itemsize * n for each in elements for n in (1, 2, 4)}
        shapes = [shape for shape, size in sizes.items() if size <= place.cell]
        whole = [shape for shape in shapes if sizes[shape] == place.cell]
        shape = random.choice(random.choice([shapes, whole or shapes]))
        cell, part = (
            random.choice([constant(random.randrange(limit), 32), place.make.below(limit)])
            for limit in (CELLS, place.cell // sizes[shape])
        )
        return cls(*shape, space, thread or named("TID"), cell, part)

    def __str__(self):
        cell = f"CELL({self.space}, {self.thread}, {self.cell})"
        if "%" in self.space.text:
            cell = f"generic({cell})"
        return f"(Pack<{self.element}, {self.count}>*){cell} + {self.part}"

    def elements(self, frame):
        """Give the array that it is in, and the index of each of its elements for each thread."""
        launch = frame.launch
        cells = launch.cells.view(dtype_of(self.element))
        space, thread, cell, part = (
            each.value(frame).astype(int)
            for each in (self.space, self.thread, self.cell, self.part)
        )
        owner = launch.gid - launch.tid + thread
        return cells, [(space, owner, cell, part * self.count + i) for i in range(self.count)]

    def write(self, value):
        def effect(frame, active):
            cells, indices = self.elements(frame)
            for i, index in enumerate(indices):
                shifted = value.value(frame)[active] >> np.uint64(3 * i)
                cells[tuple(each[active] for each in index)] = shifted.astype(cells.dtype)

        return plain(f"put({self}, {value});", effect)

    @property
    def value(self):
        def summed(frame):
            cells, indices = self.elements(frame)
            return sum(unsigned(cells[at]) * np.uint64(2 * i + 1) for i, at in enumerate(indices))

        return Expression(f"get({self})", summed)

    def read(self, place):
        return mix_in(place, self.value)


def mix_in(place, value):
    name, bits = place.target()
    text = f"{name} ^= {value};"
    return assignment(name, text, lambda f, _: cut(f.values[name] ^ value.value(f), bits))


def use_cells(place):
    space, value = some_space(place), place.make.number(64, 1)
    source = place.random.choice([space, space, some_space(place)])
    return sequence(
        [Access.some(place, space).write(value), Access.some(place, source).read(place)]
    )


def exchange(place):
    space, other = some_space(place, first=1), place.make.number(32, 1)
    thread = applied(f"({other} % SIZE)", np.remainder, 32, other, named("SIZE"))
    written = Access.some(place, space).write(place.make.number(64, 1))
    return sequence([written, BARRIER, Access.some(place, space, thread).read(place), BARRIER])


def update(place):
    """Use what an atomic operation on the thread's own cell has found there."""
    name, bits = place.target()
    width = place.random.choice([32, min(64, place.cell * 8)])
    access = Access.some(place, some_space(place, first=1), elements=[UNSIGNED[width]])
    value = place.make.number(width, 1)
    form, before, function = place.random.choice(
        [
            ("Add", "", np.add),
            ("Exch", "", lambda _, given: given),
            ("CAS", "0, ", lambda old, given: np.where(old == 0, given, old)),
        ]
    )

    def found(frame, active):
        cells, (index, *_) = access.elements(frame)
        old = unsigned(cells[index])
        cells[index] = np.where(active, function(old, value.value(frame)), old).astype(cells.dtype)
        return cut(frame.values[name] ^ old, bits)

    text = f"{name} ^= atomic{form}(({access})->at, {before}{value}); IN_ORDER;"
    return assignment(name, text, found)


def count(place, row=None):
    """Change a bin of the grid's, or in a given row, one of the block's."""
    is_shared = row is not None
    row = row if is_shared else place.random.randrange(len(ATOMICS))
    form, element, function = ATOMICS[row]
    at, value = place.make.below(BINS_IN_ROW), place.make.number(int(element[1:]), 1)

    def effect(frame, active):
        launch = frame.launch
        bins = (launch.block_bins if is_shared else launch.bins).view(dtype_of(element))
        index = launch.block[active] * is_shared, row, at.value(frame)[active].astype(int)
        function.at(bins, index, value.value(frame)[active].astype(bins.dtype))

    bins = f"({element}*)(g.{'block_bins' if is_shared else 'bins'} + {row * BINS_IN_ROW})"
    return plain(f"atomic{form}({bins} + {at}, {element}({value}));", effect)


def count_in_block(place):
    row, name = place.random.randrange(len(ATOMICS)), place.random.choice(VARIABLES[64])
    at = place.make.below(BINS_IN_ROW // 2)

    def result(frame, _):
        launch = frame.launch
        return frame.values[name] ^ launch.block_bins[launch.block, row, at.value(frame)]

    read = assignment(name, f"{name} ^= g.block_bins[{row * BINS_IN_ROW} + {at}];", result)
    return sequence([count(place, row), BARRIER, read, BARRIER])
