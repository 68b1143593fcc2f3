"""Memory stays flat. With KERNPORT_SOAK=10 there are 10^7 launches and 10^6 allocations.

Each script calls malloc_trim before it measures. Otherwise the freed pages that malloc happens to
keep move Ruby's resident size by up to 6 MB, in either direction.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from support import KERNELS, run

PYTHON = """
import ctypes, sys, kernport as kp
lib, out = kp.load(sys.argv[1]), kp.zeros(1, "int32")
def work(count):
    for i in range(count):
        lib.add_two(i, 1, out, threads=1)
    for i in range(count // 10):
        kp.zeros(1 + i % 5000, "float32")
    assert out.tolist() == [count]
    ctypes.CDLL(None).malloc_trim(ctypes.c_size_t(0))
    print(int(open("/proc/self/statm").read().split()[1]), kp.device().memory().used)
work(100_000)
work(int(sys.argv[2]))"""

RUBY = """
require "kernport"
libc = Module.new.extend(FFI::Library)
libc.ffi_lib FFI::Library::LIBC
libc.attach_function :malloc_trim, [:size_t], :int
lib, out = Kernport.load(ARGV[0]), Kernport.zeros(1, :int32)
[100_000, Integer(ARGV[1])].each do |count|
  count.times { lib.add_two(_1, 1, out, threads: 1) }
  (count / 10).times { Kernport.zeros(1 + (_1 % 5000), :float32) }
  raise "wrong sum" unless out.to_a == [count]
  GC.start
  libc.malloc_trim(0)
  puts "#{File.read("/proc/self/statm").split[1]} #{Kernport.device.memory.used}"
end"""


def test_launches_and_allocations_leave_memory_flat():
    launches = 10**6 * int(os.environ.get("KERNPORT_SOAK", "1"))
    commands = {"Python": [sys.executable, "-c", PYTHON], "Ruby": ["ruby", "-e", RUBY]}
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda c: run(*c, KERNELS / "basic.cu", launches), commands.values())
    for language, result in zip(commands, results, strict=True):
        pages, used, later_pages, later_used = map(int, result.stdout.split())
        growth = (later_pages - pages) * os.sysconf("SC_PAGE_SIZE")
        print(
            f"{language}: {launches} launches, resident {growth:+} bytes, device {later_used - used:+}"
        )
        assert growth < 5_000_000
        assert later_used - used < 100_000  # Ruby's collector may see a few on its stack
