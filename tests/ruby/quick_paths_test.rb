# frozen_string_literal: true

require_relative "support"

class QuickPathsTest < Minitest::Test
  include Support

  MIXED = { tag: -3, at: [1, 2.5], on: true, weight: 0.25, big: 2**62 }.freeze
  SPREAD = [-3, 1, 2.5, 1, 0.25, 2**62, -7].freeze

  def spread = Kernport.zeros(7, :float64).tap { yield _1 }.to_a

  def test_a_struct_arrives_by_position_and_by_name
    assert_equal(SPREAD, spread { runtime.spread(MIXED, -7, _1, threads: 1) })
    assert_equal(SPREAD, spread { runtime.spread(MIXED, -7, _1, grid: 1, block: 1) })
    assert_equal(SPREAD, spread { runtime.spread(MIXED, out: _1, last: -7, threads: [1, 1], shared: 8) })
    assert_equal 2**63, spread { runtime.spread(MIXED.merge(big: 2**63), -7, _1, threads: 1) }[5]
  end

  def test_a_kernel_that_has_run_refuses_what_it_did_before
    left = spread do |out|
      runtime.spread(MIXED, -7, out, threads: 1)
      [{ tag: 128 }, { tag: (2**64) + 1 }, { tag: 1.0 }, { at: [1, 1e39] }, { big: -1 }, { on: nil }].each do |change|
        assert_refused(/at \.#{change.keys.first}/) { runtime.spread(MIXED.merge(change), 1, out, threads: 1) }
      end
      assert_refused(/given twice/) { runtime.spread(MIXED, 1, out, last: 1, threads: 1) }
    end

    assert_equal SPREAD, left
  end

  def test_an_array_of_reals_is_checked_though_it_is_packed_whole
    assert_equal [1, 0.5, -Float::INFINITY], Kernport.array([1, 1/2r, -Float::INFINITY], :float32).to_a
    { float32: [1e39, -1e39, nil, "1", true, [1]], float64: [10**400] }.each do |dtype, values|
      values.each do |value|
        capture_io { assert_refused(/index 1/) { Kernport.array([1.0, value], dtype) } }
      end
    end
  end

  def test_a_bound_launch_keeps_its_stream_and_follows_the_current_one
    count = ints(0)
    free, tied = [nil, Kernport::Stream.new].map { runtime[:count_slowly].bind(count, 0, threads: 1, stream: _1) }
    graph = Kernport.graph { [free, tied].each(&:call) }

    assert_equal [1], count.to_a
    graph.launch

    assert_equal [2], count.to_a
  end
end
