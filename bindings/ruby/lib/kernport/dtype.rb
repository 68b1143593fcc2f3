# frozen_string_literal: true

require "json"

module Kernport
  # One of a library's types, such as +lib.types["Body"]+. Use it as a buffer's dtype.
  class DType
    BUILT_IN_KINDS = %w[bool int uint float bfloat complex float8_e4m3 float8_e5m2].freeze
    KNOWN = Hash.new do |all, code|
      made = new(JSON.parse(Native.get(:text, :kp_dtype_describe, code)))
      all.fetch(code) { all[code] = made } # another thread may have been quicker
    end
    private_constant :BUILT_IN_KINDS, :KNOWN

    # @api private
    def self.of_code(code) = KNOWN[code]

    # @api private
    def self.resolve(dtype) = dtype.is_a?(DType) ? dtype : of_code(Native.dtype(dtype))

    # @return [String]
    attr_reader :name

    # @return [Integer] the bytes that one element takes
    attr_reader :itemsize

    # @api private
    attr_reader :code, :description

    # @api private
    def initialize(description)
      @description = description
      @code, @name, @itemsize, @kind = description.values_at("dtype", "name", "size", "kind")
      @element = DType.new(description["element"]) if @kind == "array"
    end

    # What its arrays and vectors are made of.
    #
    # @api private
    def innermost = @element&.innermost || self

    # The lengths of those.
    #
    # @api private
    def extents = @element ? [itemsize / @element.itemsize, *@element.extents] : []

    # @api private
    def public_form = BUILT_IN_KINDS.include?(@kind) ? name.to_sym : self

    # @api private
    def number? = BUILT_IN_KINDS.include?(@kind) && @kind != "complex"

    # Loading it refuses one that holds an address.
    #
    # @api private
    def _dump(_depth) = Native.get(:text, :kp_dtype_describe, code).tap { DType._load(_1) }

    # @api private
    def self._load(description) = of_code(Native.get(:uint32, :kp_dtype_define, description))

    # @return [String]
    def to_s = name

    # @return [String]
    def inspect = "#<Kernport::DType #{name}>"
  end
end
