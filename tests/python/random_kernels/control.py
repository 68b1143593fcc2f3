"""Statements that branch and loop."""

import numpy as np

from random_kernels.expressions import cut
from random_kernels.statements import Statement, branch, sequence


def control_kinds(place):
    kinds = [jump] * 4 * place.in_loop + [leave] * bool(place.leave and place.depth > 0)
    if place.depth < 3:
        kinds += [choose, choose, repeat, repeat, switch, choose_as_block, repeat_as_block]
        kinds += [split_warp] * 2 * bool(place.mask)
    return kinds


def choose(place):
    test, inner = place.make.condition(), place.diverged()
    return branch(test, test, inner.block(), inner.block(place.random.choice([0, 2])))


def choose_as_block(place):
    test = place.make_for_block.condition(1)
    return branch(test, test, place.inside().block(), place.inside().block(1))


def split_warp(place):
    test, mask = place.make.condition(), f"m{place.depth}"
    sides = [
        place.inside(whole_block=False, mask=each).block()
        for each in (mask, f"({place.mask} & ~{mask})")
    ]
    both = branch(f"{mask} >> LANE & 1", test, *sides)
    return Statement(f"{{ u32 {mask} = __ballot_sync({place.mask}, {test}); {both} }}", both.run)


def switch(place):
    key = place.make.below(6)
    cases = [place.diverged(in_loop=False).block(1) for _ in range(5)]
    ends = [place.random.random() < 0.7 for _ in cases]

    def run(frame, active):
        keys, falling = key.value(frame), np.zeros_like(active)
        passed = active & (keys == len(cases))
        for number, case in enumerate(cases):
            falling = case.run(frame, falling | active & (keys == number))
            if ends[number]:
                passed, falling = passed | falling, np.zeros_like(active)
        return passed | falling

    text = "".join(f"case {n}: {case} {'break;' * ends[n]}\n" for n, case in enumerate(cases))
    return Statement(f"switch ({key}) {{\n{text}}}", run)


def loop(place, make, inner):
    counter, end = inner.counters[-1], f"end{place.depth}"
    step = place.random.choice([1, 1, 32, 2**31 + 1, 2**32 - 1])
    first, turns, body = make.number(32, 1), make.below(place.random.choice([3, 5])), inner.block(4)

    def run(frame, active):
        start, left, passed = first.value(frame), turns.value(frame), np.zeros_like(active)
        for turn in range(5):
            passed, active = passed | active & (left == turn), active & (left != turn)
            frame.values[counter] = cut(start + np.uint64(turn * step), 32)
            frame.loops.append({"break": np.zeros_like(active), "continue": np.zeros_like(active)})
            active = body.run(frame, active)
            jumped = frame.loops.pop()
            passed, active = passed | jumped["break"], active | jumped["continue"]
        return passed

    head = f"u32 {counter} = {first}, {end} = {counter} + {turns} * {step}u"
    hint = place.random.choice(["", "#pragma unroll 1\n"])
    return Statement(f"{hint}for ({head}; {counter} != {end}; {counter} += {step}u) {body}", run)


def repeat(place):
    counters = (*place.counters, f"i{place.depth}")
    return loop(place, place.make, place.diverged(in_loop=True, counters=counters))


def repeat_as_block(place):
    counter = f"i{place.depth}"
    inner = place.inside(
        in_loop=not place.mask,
        counters=(*place.counters, counter),
        block_counters=(*place.block_counters, counter),
    )
    return loop(place, place.make_for_block, inner)


def jump(place):
    test, word = place.make.condition(1), place.random.choice(["break", "continue"])

    def run(frame, active):
        holds = test.value(frame)
        frame.loops[-1][word] |= active & holds
        return active & ~holds

    return Statement(f"if ({test}) {word};", run)


def leave(place):
    test = place.make.condition(1)
    return branch(test, test, sequence([place.leave]), sequence([]))
