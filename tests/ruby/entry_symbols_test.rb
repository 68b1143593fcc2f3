# frozen_string_literal: true

require_relative "support"

# The compiled entry remembers only so many Symbols, and only short, static ones.
class EntrySymbolsTest < Minitest::Test
  include Support

  COUNT = 35 # of a kernel's numbers

  # A Symbol is static if Ruby first meets it as a keyword in source.
  def symbols
    names = Array.new(28 * COUNT) { "p#{_1}#{"x" * (_1 % 70)}" }
    RubyVM::InstructionSequence.compile("f(#{names.drop(COUNT).join(":, ")}:)") if COMPILED
    names.map(&:to_sym)
  end

  def source_for(names, at)
    stores = names.each_with_index.map { |name, place| "out[#{place}] = #{name};" }
    "__global__ void k#{at}(int* out, int #{names.join(", int ")}) { #{stores.join} }\n"
  end

  def test_each_name_reaches_its_parameter
    kernels = symbols.each_slice(COUNT).with_index.to_a
    lib = Kernport.compile(kernels.map { source_for(*_1) }.join)
    out = Kernport.zeros(COUNT, :int32)
    (kernels * 2).each do |names, at|
      assert_entry_spares(:general_call) { lib["k#{at}"].call(out, **names.zip(at..).reverse.to_h) }
      assert_equal [*at...(at + COUNT)], out.to_a
    end
  end
end
