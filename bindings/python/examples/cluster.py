"""Counts primes on a dask.distributed cluster, with one device for each worker.

The library reaches the workers as a pickle, so they need neither its source nor a compiler.
KERNPORT_CPU_DEVICES=2 gives two workers on a machine with no GPU.
"""

import argparse
from pathlib import Path

from distributed import Client, Future, Nanny, Scheduler, SpecCluster

import kernport as kp

KERNELS = Path(__file__).resolve().parents[3] / "kernels/examples/primes.cu"


def start_cluster(devices: list[str]) -> SpecCluster:
    """Start a worker process for each device. One that dies is replaced."""
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    workers = {
        name: {"cls": Nanny, "options": {"nthreads": 1, "env": {"KERNPORT_DEVICE": name}, **local}}
        for name in devices
    }
    return SpecCluster(workers, {"cls": Scheduler, "options": local})


def count_primes(lib: kp.Library, first: int, n: int) -> int:
    """Run on a worker."""
    marks, total = kp.empty(n, "int32"), kp.zeros(1, "int32")
    lib.mark_primes(first, marks, n, threads=n)
    lib.count(marks, n, total, threads=n)
    return int(total.tolist()[0])


def submit(client: Client, lib: kp.Library, below: int, part: int) -> list["Future[int]"]:
    """Give each task the library itself, which a replaced worker then gets too."""
    starts = range(0, below, part)
    return [client.submit(count_primes, lib, s, min(part, below - s), pure=False) for s in starts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--below", type=int, default=10**7)
    below = parser.parse_args().below
    devices = kp.devices()
    lib = kp.load(KERNELS, target=sorted({device.kind for device in devices}))
    with start_cluster([device.id for device in devices]) as cluster, Client(cluster) as client:
        total = sum(client.gather(submit(client, lib, below, max(below // 32, 1))))
    print(f"There are {total} primes below {below}. Workers: {len(devices)}.")


if __name__ == "__main__":
    main()
