# frozen_string_literal: true

require "set"

module Kernport
  module Compiler
    # The C++ that one pass over a block writes: parameters, variables and statements. Variables are all declared
    # at the top, so that a jump crosses none.
    class Function
      Statement = Struct.new(:text, :place, :depth)

      RESERVED = %w[
        alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
        compl concept const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype
        default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto if
        inline int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
        public register reinterpret_cast requires return short signed sizeof static static_assert static_cast stderr
        stdin stdout struct switch template this thread_local throw true try typedef typeid typename typeof union unix
        unsigned using virtual void volatile wchar_t while xor xor_eq
      ].freeze

      # PTX can hold no quote in a file's name.
      def self.line_directive(place, expected = nil)
        return if place.nil? || place == expected

        file = %( "#{Native.utf8(place.file.dup).gsub(/["\\[:cntrl:]]/, "_")}") unless place.file == expected&.file
        "#line #{place.line.clamp(1..)}#{file}"
      end

      # The Elements that it uses, each after its parts.
      attr_reader :elements

      def initialize
        @names = RESERVED.to_set
        @parameters = {}
        @declarations = []
        @statements = []
        @elements = []
        @depth = 1
      end

      # A new name like +wish+. It has no capital, so it is none of CUDA's variables and hardly a macro.
      def name(wish)
        plain = wish.to_s.scrub.downcase.scan(/[a-z0-9]+/).join("_").sub(/\A(?![a-z])/, "v")
        @names.add?(plain) ? plain : (2..).lazy.map { "#{plain}_#{_1}" }.find { @names.add?(_1) }
      end

      # The block gives its type, once the whole kernel is known.
      def parameter(wish, &type) = name(wish).tap { @parameters[_1] = type }

      def declare(wish) = name(wish).tap { |own| @declarations << -> { yield own } }

      def use(element)
        element.parts.each { use(_1) } if element.is_a?(Record)
        @elements |= [element]
      end

      # Where the next statement will be.
      def position = @statements.size

      def add(text, place, at: position) = @statements.insert(at, Statement.new(text, place, @depth))

      # Puts the block's statements in braces.
      def nest(head, place)
        add("#{head} {".lstrip, place)
        @depth += 1
        value = yield
        @depth -= 1
        add("}", nil)
        value
      end

      def parameter_names = @parameters.keys
      def parameter_list(*more) = [*@parameters.map { |own, type| "#{type.call} #{own}" }, *more].join(", ")

      # +more+ are further parameters, whose names begin with Kp to keep clear of the user's macros and types.
      # +result+ is the code of what it returns.
      def definition(head, *more, result: nil)
        "#{head}(#{parameter_list(*more)}) {\n#{body}#{" return #{result};" if result}\n}"
      end

      private

      # With a directive wherever the Ruby line is not the one that the C++ compiler would count to.
      def body
        expected = nil
        lines = @statements.flat_map do |statement|
          directive = Function.line_directive(statement.place, expected)
          expected = (statement.place || expected)&.then { Place.new(_1.file, _1.line + 1) }
          [*directive, ("  " * statement.depth) + statement.text]
        end
        [*@declarations.map { "  #{_1.call};" }, *lines].join("\n")
      end
    end
  end
end
