# frozen_string_literal: true

require_relative "support"
require_relative "random_blocks"

# Seeded random blocks, against plain Ruby running the same block. KERNPORT_SOAK multiplies their number.
class RandomBlocksTest < Minitest::Test
  COUNT = (Kernport.device.kind == "cpu" ? 30 : 100) * Integer(ENV.fetch("KERNPORT_SOAK", "1"))
  INPUTS = Random.new(1).then do |random|
    edges = [0, 1, -1, 2, -2].product([0, 3, -3], [0.0, 1.5, -2.5], [0.5, -1.0])
    edges + Array.new(200) { [-999..999, -99..99, -9.0..9.0, -1.0..1.0].map { random.rand(_1) } }
  end

  def setup
    skip "needs CRuby" unless defined?(RubyVM)
    RubyVM.keep_script_lines = true
  end

  # Ruby raises where it meets a NaN in clamp, say. Those inputs are left out.
  def in_ruby(block, input)
    block.call(*input)
  rescue ArgumentError, FloatDomainError
    nil
  end

  def comparable((integer, float)) = [integer, float.nan? ? :nan : float]

  def compare(seed)
    text = RandomBlock.new(seed).text
    block = eval(text, binding, "seed #{seed}") # rubocop:disable Security/Eval
    results = Kernport.map(*INPUTS.transpose, flags: "--fmad=false", &block).map(&:to_a).transpose
    INPUTS.zip(results).count do |input, result|
      expected = in_ruby(block, input)
      expected && assert_equal(comparable(expected), comparable(result), "seed #{seed}, for #{input}:\n#{text}")
    end
  end

  def test_blocks_give_what_ruby_gives
    $VERBOSE = nil # for a literal in a condition
    compared = (1..COUNT).sum { compare(_1) }

    assert_operator compared, :>, 0.8 * COUNT * INPUTS.size
  end
end
