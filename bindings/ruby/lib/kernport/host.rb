# frozen_string_literal: true

module Kernport
  # An array that a host function gets as the host's memory, where any other is uploaded.
  class Host
    # @return [Object]
    attr_reader :data

    # @param data [Array, String, Object] any host array
    def initialize(data)
      @data = data
    end

    # @return [String]
    def inspect = "#<Kernport::Host #{data.inspect[0, 60]}>"
  end
end
