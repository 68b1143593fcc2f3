# frozen_string_literal: true

module Kernport
  # A device address for a pointer parameter. Nothing checks what it points to.
  class Pointer
    # @return [Integer]
    attr_reader :address

    # Takes an Integer, or anything with an address, such as an FFI::Pointer.
    #
    # @api private
    def self.of(value) = new(value.respond_to?(:address) ? value.address : value)

    def initialize(address)
      raise Native.refusal("address", address.inspect) unless address.is_a?(Integer) && address.between?(0, (2**64) - 1)

      @address = address
    end

    # @return [Boolean] whether the two stand for the same address
    def ==(other) = other.is_a?(Pointer) && other.address == address
    alias eql? ==

    # @return [Integer]
    def hash = address.hash

    # @return [String]
    def inspect = "#<Kernport::Pointer 0x#{address.to_s(16)}>"
  end
end
