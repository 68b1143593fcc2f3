# frozen_string_literal: true

require "digest"

module Kernport
  module Compiler
    # A library's struct, vector or array. It is its own Element and its own Type, and is declared anew from the
    # offsets of its fields, so a kernel needs no header for it.
    class Record
      Field = Struct.new(:code, :element)
      AXES = %i[x y z w].freeze

      @known = {}
      def self.of(description) = @known[description["dtype"]] ||= new(description)

      attr_reader :name, :code, :dtype
      # Of an array or a vector: the Element, and how many there are.
      attr_reader :item, :length

      def initialize(description)
        @name, @size, @members = description.values_at("name", "size", "members")
        @dtype = DType.of_code(description["dtype"])
        layout = JSON.generate(description).gsub(/"dtype":\d+/, "") # a dtype's number is the process's own
        @code = "kp::#{name.gsub(/\W/, "_")}_#{Digest::SHA256.hexdigest(layout)[0, 8]}"
        @item = description["element"]&.then { Element.of(_1) }
        @length = @item && (@size / description.dig("element", "size"))
      end

      def type = self
      def phrase = "a #{name}"
      def pointee = "void"
      def header = nil
      def or(other) = (self if equal?(other))
      %i[bool? number? integer? float? complex? real?].each { |question| define_method(question) { false } }

      def read(slot) = Value.new(slot.code, self, nil, slot)
      def stored(value) = (value.code if equal?(value.type))

      # By name. Those that a kernel cannot use, such as pointers, are left out.
      def fields
        unless @members
          return AXES.take(length.to_i).each_with_index.to_h { |axis, at| [axis, Field.new("at[#{at}]", item)] }
        end

        usable.to_h { |member, element| [member["name"].to_sym, Field.new("#{member["name"]}_", element)] }
      end

      def field_in(slot, field) = Slot.new("#{slot.code}.#{field.code}", field.element, slot.storage)

      # Each of its items or fields, in order; none if a kernel cannot use them all.
      def slots_in(slot)
        all = @members ? fields.values : Array.new(length.to_i) { Field.new("at[#{_1}]", item) }
        @members && all.size < @members.size ? [] : all.map { field_in(slot, _1) }
      end

      # The Elements that its declaration needs.
      def parts = @members ? usable.map(&:last) : [item].compact

      def declaration
        "namespace kp { struct #{"alignas(#{@size}) " if vector_of_one_load?}#{code.delete_prefix("kp::")} { " \
          "#{declared_fields.join(" ")} }; }\nstatic_assert(sizeof(#{code}) == #{@size});"
      end

      private

      def usable = @usable ||= @members.map { [_1, _1["type"] && Element.of(_1["type"])] }.select(&:last)

      def declared_fields
        return [item ? "#{item.code} at[#{length}];" : "char bytes[#{@size}];"] unless @members

        position = 0
        lines = usable.map do |member, element|
          "#{gap(position, member["offset"])}#{element.code} #{member["name"]}_;".tap do
            position = member["offset"] + member.dig("type", "size")
          end
        end
        [*lines, gap(position, @size)]
      end

      def gap(from, to) = from < to ? "char gap#{from}[#{to - from}]; " : ""
      def vector_of_one_load? = name.match?(/\A(float[24]|u?int[24]|double2)\z/)
    end
  end
end
