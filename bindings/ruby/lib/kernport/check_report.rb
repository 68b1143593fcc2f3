# frozen_string_literal: true

require "json"

module Kernport
  # The result of a check that has found nothing.
  class CheckReport
    # @return [Array<String>] the kinds of bug that it looked for
    attr_reader :checks
    # @return [Array<String>] what it could not check, each as a phrase
    attr_reader :omitted

    # @api private
    def initialize(json)
      @checks, @omitted = JSON.parse(json, freeze: true).values_at("checks", "omitted")
    end

    # @return [String]
    def inspect = "#<Kernport::CheckReport checks: #{checks}, omitted: #{omitted}>"
  end
end
