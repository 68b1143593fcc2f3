# frozen_string_literal: true

module Kernport
  # A kernel's parameters, in the form of Method#parameters.
  #
  # @api private
  module ParameterList
    class << self
      # +declared+ is the "parameters" of kp_kernel_describe, which overloads lack.
      def of(declared, host: false)
        return [%i[rest arguments], *options(host), %i[keyrest named]] unless declared

        declared.map { [_1["optional"] ? :opt : :req, _1["name"].to_sym] - [:""] } + options(host)
      end

      # The keywords of a launch, or of a host function's call.
      def options(host) = [*(LaunchOptions::NAMES unless host), :stream].map { [:key, _1] }
    end
  end
end
