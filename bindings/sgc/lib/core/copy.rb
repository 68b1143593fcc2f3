# frozen_string_literal: true

module SGC
  module Core
    # A checked copy between the host and a device, or within either.
    class Copy
      # The sides of the destination and the source.
      SIDES = { htoh: %i[host host], htod: %i[device host], dtoh: %i[host device], dtod: %i[device device],
                default: [nil, nil] }.freeze

      # cuMemcpy takes an address that it does not know for the host's, and so crashes on a bad one.
      FUNCTIONS = {
        SIDES[:htod] => %i[cuMemcpyHtoD_v2 cuMemcpyHtoDAsync_v2],
        SIDES[:dtoh] => %i[cuMemcpyDtoH_v2 cuMemcpyDtoHAsync_v2],
        SIDES[:dtod] => %i[cuMemcpyDtoD_v2 cuMemcpyDtoDAsync_v2]
      }.tap { _1.default = %i[cuMemcpy cuMemcpyAsync] }.freeze

      def initialize(api, direction, destination, source, bytes)
        @api = api
        @bytes = api.integer(bytes, Api::RANGES[:uint64]) { "a copy's byte count" }
        @ends = [destination, source].zip(SIDES.fetch(direction), %w[destination source]).map { operand(*_1) }
        @functions = FUNCTIONS[@ends.map(&:side)]
      end

      def run = issue(@functions.first)

      def queue(stream)
        handle = Stream.handle_of(@api, stream)
        issue(@functions.last, handle)
        hosts = @ends.filter_map(&:host)
        @api.context.loans.lend(@api, hosts, handle) unless hosts.empty?
        nil
      end

      private

      def issue(function, *stream)
        @api.call(function, *@ends.map(&:address), @bytes, *stream) { "copying #{@bytes} bytes" }
      end

      def operand(pointer, side, role)
        operand = Operand.of(pointer)
        operand.side ||= side
        raise TypeError, "needs #{side} memory, got #{operand.side} memory" if side && operand.side != side

        fault = @bytes.positive? && operand.fault(@bytes)
        fault ? raise(RangeError, fault) : operand
      rescue RangeError, TypeError => e
        @api.reject(e, "the copy's #{role}")
      end
    end
  end
end
