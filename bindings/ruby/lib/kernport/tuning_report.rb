# frozen_string_literal: true

require "json"

module Kernport
  # The result of a Tuner's search.
  class TuningReport
    # What has become of one configuration. +status+ is +:ok+, with the +seconds+ of the fastest of
    # its +runs+; or else +:not_built+, +:not_launched+, +:faulted+ or +:wrong+, with a +reason+.
    Candidate = Struct.new(:config, :status, :seconds, :runs, :reason)

    # @return [Candidate] the winner
    attr_reader :best
    # @return [Array<Candidate>] in the order of the search space
    attr_reader :candidates

    # @api private
    def initialize(json, configurations)
      result = JSON.parse(json, freeze: true)
      @candidates = configurations.zip(result["candidates"]).map do |config, own|
        Candidate.new(config, own["status"].tr("-", "_").to_sym, *own.values_at("seconds", "runs", "reason")).freeze
      end.freeze
      @best = @candidates[result["best"]]
      @remembered, @text = result.values_at("remembered", "text")
    end

    # @return [Boolean] whether it came from the cache, and nothing was timed
    def remembered? = @remembered

    # @return [Array<Candidate>] those that could not win
    def passed_over = candidates.reject { _1.status == :ok }

    # @return [String] a line for each candidate, fastest first
    def to_s = @text

    # @return [String]
    def inspect = "#<Kernport::TuningReport #{@text.lines(chomp: true).first}>"
  end
end
