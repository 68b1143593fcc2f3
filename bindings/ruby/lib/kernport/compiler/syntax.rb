# frozen_string_literal: true

require "ripper"

module Kernport
  module Compiler
    # A part of a block. Each kind is a method of the Translator, which takes its parts.
    class Node
      attr_reader :kind, :place, :parts

      def initialize(kind, place, *parts)
        @kind = kind
        @place = place
        @parts = parts
      end

      def call?(*names) = kind == :call && names.include?(parts[1])
    end

    # A block or a lambda. +parameters+ are targets of assignments, and +locals+ the names of all its variables.
    Block = Struct.new(:parameters, :locals, :body, :lambda)

    # Ripper's tree, with a token of the line for each construct that would have none.
    class Parser < Ripper::SexpBuilderPP
      CONSTRUCTS = {
        "a String" => %i[string_literal xstring_literal string_concat dyna_symbol @CHAR], "a Hash" => %i[hash],
        "a Regexp" => %i[regexp_literal], "a Rational" => %i[@rational], "a splat" => %i[rest_param assoc_splat],
        "a global variable" => %i[@gvar @backref], "a class variable" => %i[@cvar], "`rescue`" => %i[rescue_mod],
        "`def`" => %i[def defs], "pattern matching" => %i[in], "`yield`" => %i[yield yield0],
        "`super`" => %i[super zsuper], "`defined?`" => %i[defined], "an assignment to a constant" => %i[@const]
      }.freeze

      def self.construct(event) = CONSTRUCTS.find { |_, events| events.include?(event) }&.first || "`#{event}`"

      # The line of the first token in a tree.
      def self.line_of(tree)
        return unless tree.is_a?(Array)

        tree.first.is_a?(Symbol) && tree.first.start_with?("@") ? tree[2][0] : tree.filter_map { line_of(_1) }.min
      end

      %i[break next return0 redo retry yield0 zsuper array hash string_literal lambda].each do |event|
        define_method(:"on_#{event}") { |*parts| [*super(*parts), [:@line, "", [lineno, 0]]] }
      end

      # Ripper leaves a lambda's block-local variables out of its tree.
      def on_tlambda(token) = super.tap { @in_lambda_head = true }
      def on_tlambeg(token) = super.tap { @in_lambda_head = false }
      def on_kw(token) = super.tap { @in_lambda_head = false }

      def on_semicolon(token)
        Place.new(filename, lineno).refuse("a kernel cannot have `->(...; local)`") if @in_lambda_head
        super
      end
    end
  end
end
