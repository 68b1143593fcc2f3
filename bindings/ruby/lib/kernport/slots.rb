# frozen_string_literal: true

module Kernport
  # The source that takes a call's arguments apart for a kp_packet.
  #
  # @api private
  class Slots
    # For each packed form: the test of +@+, and its word.
    FORMS = {
      "buffer" => ["Buffer === @", "@.handle"],
      "integer" => ["Integer === @", "@"],
      "unsigned" => ["Integer === @ && @ >= 0", "@"],
      "real" => ["(Float === @ || (Integer === @ && @.bit_length < 64))", "0"],
      "bool" => ["(true == @ || false == @)", "(@ ? 1 : 0)"]
    }.freeze

    attr_reader :tests, :words

    # Takes each argument's name and packed form.
    def initialize(arguments)
      @tests = []
      @words = []
      @reals = []
      arguments.each { |name, form| add(name, form) }
    end

    def count = words.size

    # The statements that write the doubles, one for each run of them.
    def reals
      @reals.slice_when { |(before, _), (index, _)| index > before + 1 }.map do |run|
        "packet.put_array_of_float64(#{Packet.offset_of(run.dig(0, 0))}, [#{run.map(&:last).join(", ")}])"
      end
    end

    private

    def add(name, form)
      return add_parts(name, "Hash", form.transform_keys { ".fetch(#{_1.to_sym.inspect}, nil)" }) if form.is_a?(Hash)
      return add_parts(name, "Array", form.each_with_index.to_h { |part, i| ["[#{i}]", part] }) if form.is_a?(Array)

      @reals << [count, name] if form == "real"
      test, word = FORMS.fetch(form).map { _1.gsub("@", name) }
      tests << test
      words << word
    end

    def add_parts(name, type, parts)
      tests << "#{type} === #{name} && #{name}.size == #{parts.size}"
      parts.each_with_index do |(getter, form), index|
        tests << "(#{name}_#{index} = #{name}#{getter}; true)"
        add("#{name}_#{index}", form)
      end
    end
  end
end
