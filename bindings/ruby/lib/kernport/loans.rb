# frozen_string_literal: true

module Kernport
  # The owners of foreign memory and streams, which are kept until the loader is done with them.
  #
  # @api private
  module Loans
    @owners = {}

    class << self
      # Yields the token that stands for +owner+.
      def lend(owner)
        token = Object.new.object_id # which no other thread can get too
        @owners[token] = owner
        yield token
      rescue Error
        @owners.delete(token)
        raise
      end

      def collect
        return if @owners.empty?

        token = FFI::MemoryPointer.new(:uint64)
        @owners.delete(token.read_uint64) while Native.kp_owner_next(token).zero? && token.read_uint64.positive?
      end
    end
  end
end
