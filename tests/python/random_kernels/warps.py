"""Statements in which the lanes of a warp, or the threads of a block, share a value."""

import numpy as np

from random_kernels.expressions import UNSIGNED, constant
from random_kernels.model import unsigned
from random_kernels.statements import VARIABLES, assignment


def warp_kinds(place):
    return [shuffle, shuffle, vote, match] * bool(place.mask) + [tally] * place.whole_block


def shuffle(place):
    """What comes from a lane that takes no part is undefined, and is dropped."""
    name, bits = place.target()
    value, by = place.make.number(bits, 1), place.random.choice([1, 2, 5, 16])
    any_lane, fixed = place.make.below(32), constant(by, 32)
    form, argument, source, lanes = place.random.choice(
        [
            ("", any_lane, any_lane, lambda _, given: given),
            ("_xor", fixed, f"(LANE ^ {by})", lambda lane, _: lane ^ by),
            ("_up", fixed, f"(LANE - {by} * (LANE >= {by}))", lambda n, _: n - by * (n >= by)),
            (
                "_down",
                fixed,
                f"(LANE + {by} * (LANE + {by} < 32))",
                lambda n, _: n + by * (n + by < 32),
            ),
        ]
    )

    def received(frame, active):
        launch = frame.launch
        lane = unsigned(lanes(launch.lane, argument.value(frame)))
        takes_part = launch.ballot(active) >> lane & np.uint64(1)
        return np.where(takes_part, launch.from_lane(value.value(frame), lane), frame.values[name])

    got = f"{UNSIGNED[bits]} got = __shfl{form}_sync({place.mask}, {value}, {argument});"
    kept = f"if (__ballot_sync({place.mask}, 1) >> {source} & 1) {name} = got;"
    return assignment(name, f"{{ {got} {kept} }}", received)


def vote(place):
    name, test = place.random.choice(VARIABLES[32]), place.make.condition(1)
    form, result = place.random.choice(
        [
            ("ballot", lambda yes, _: yes),
            ("any", lambda yes, _: yes != 0),
            ("all", lambda yes, voters: yes == voters),
        ]
    )

    def voted(frame, active):
        ballot = frame.launch.ballot
        answer = result(ballot(active & test.value(frame)), ballot(active))
        return frame.values[name] ^ unsigned(answer)

    return assignment(name, f"{name} ^= __{form}_sync({place.mask}, {test});", voted)


def match(place):
    name, key = place.random.choice(VARIABLES[32]), place.make.below(3)

    def matched(frame, active):
        keys = key.value(frame).astype(int)
        groups = [frame.launch.ballot(active & (keys == each)) for each in range(3)]
        return frame.values[name] ^ np.choose(keys, groups)

    return assignment(name, f"{name} ^= __match_any_sync({place.mask}, {key});", matched)


def tally(place):
    name, test = place.random.choice(VARIABLES[32]), place.make.condition(1)

    def counted(frame, active):
        return frame.values[name] ^ frame.launch.count_in_block(active & test.value(frame))

    return assignment(name, f"{name} ^= __syncthreads_count({test});", counted)
