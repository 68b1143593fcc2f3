# frozen_string_literal: true

module Kernport
  # A library's types or variables by name, each found when it is asked for.
  class Members
    include Enumerable

    # @return [Array<String>]
    attr_reader :keys

    # @api private
    def initialize(keys, &find)
      @keys = keys.map(&:to_s)
      @find = find
    end

    # @raise [NotFoundError]
    def [](name) = @find.call(Native.text(name))

    # Yields each name and member.
    def each = keys.each { |name| yield [name, self[name]] }

    # @return [String]
    def inspect = "#<Kernport::Members #{keys}>"
  end
end
