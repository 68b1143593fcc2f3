# frozen_string_literal: true

require_relative "support"

ENV["KERNPORT_CPU_DEVICES"] = "2"

class HostMemoryTest < Minitest::Test
  include Support

  def lib = LIBRARIES["host_memory.cu"]
  def host(data) = Kernport::Host.new(data)

  def test_a_launcher_makes_its_own_copies
    lib.squares(host([1, -2, 0.5].pack("f*")), out: host(out = [0, 0, 0, 7]), n: 3)

    assert_equal [1, 4, 0.25, 7], out
  end

  def test_a_queued_copy_has_arrived_on_return
    [Kernport.device, Kernport.device("cpu:1")].each do |device|
      device.use do
        x = Kernport.array([2, 3], :float32)
        lib.square_and_fetch(x, host(out = [0, 0].pack("f*")), 2, Kernport::Stream.new)

        assert_equal [[4, 9], [4, 9]], [x.to_a, out.unpack("f*")]
      end
    end
  end

  def test_an_array_is_checked
    assert_refused(/argument 2.*got 0.5/) { lib.running_sums(host([1]), host([0.5]), 1) }
    assert_refused(/argument 2.*frozen Array/) { lib.running_sums(host([1]), host([0].freeze), 1) }
    assert_refused(/argument 1: Host needs a pointer, .*Host 7/) { lib.running_sums(host(7), nil, 0) }
    assert_refused(/both with Host and without/) { lib.square_and_fetch(both = [3], host(both), 1, nil) }
  end

  def test_a_kernel_and_a_graph_refuse_it
    assert_refused(/Only a host function takes that/) { lib.square(host([2]), threads: 1) }
    assert_refused(/a graph takes buffers/) { Kernport.graph { lib.running_sums(host([1]), nil, 0) } }
  end
end
