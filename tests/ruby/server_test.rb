# frozen_string_literal: true

require_relative "support"

# Nothing here uses the device before the fork.
class ServerTest < Minitest::Test
  include Support

  LENGTH = 2**18

  def test_forked_workers_with_threads_never_see_half_of_a_write
    skip "needs fork" unless Process.respond_to?(:fork)
    runtime[:extremes]
    workers = Array.new(4) { fork { work } }

    assert_equal([0] * 4, workers.map { |pid| Process.wait2(pid).last.exitstatus })
  end

  private

  def work
    shared = Kernport.zeros(LENGTH, :int32)
    @written = 0
    readers = Array.new(8) { |index| Thread.new { read(shared, index.even? ? Kernport::Stream.new : nil) } }
    rewrite(shared) while readers.any?(&:alive?)
    exit!(readers.all?(&:value))
  end

  def rewrite(shared)
    version = @written + 1
    stream = version % 4 < 2 ? (@stream ||= Kernport::Stream.new) : nil
    version.even? ? shared.write([version].pack("l") * LENGTH, stream:) : shared.fill(version, stream:)
    @written = version
  end

  # Each launch must see one whole version: the last that was written before it, or a later one.
  def read(shared, stream)
    Array.new(40) do
      out = ints((2**31) - 1, -1)
      before = @written
      runtime.extremes(shared, LENGTH, out, threads: 256, stream:)
      least, greatest = out.to_a
      least == greatest && least.between?(before, @written + 1)
    end.all?
  end
end
