# frozen_string_literal: true

module SGC
  module Core
    # The arguments of a legacy launch, which a program sets by their offsets.
    class ParameterBlock
      # @param offsets [Array<Integer>] where each parameter starts
      def initialize(api, signature, offsets)
        @api = api
        @signature = signature
        @spans = offsets.zip(signature.parameters).map { |start, parameter| start...start + parameter[:size] }
        @arguments = Array.new(offsets.size)
        @size = 0
      end

      def size=(bytes)
        @size = @api.integer(bytes, Api::RANGES[:uint]) { "the size of a parameter block" }
      end

      def assign(values)
        @arguments = @signature.pack(values)
        @size = needed_size
      end

      # A number or a pointer goes as the parameter that starts at the offset. Within a struct, it goes
      # as its own bytes, which the block gives.
      def set(offset, value)
        index = index_at(offset)
        start = offset - @spans[index].begin
        @arguments[index] = if @signature.scalar?(index) && start.zero?
                              @signature.pack_one(index, value)
                            else
                              patch(index, start, yield)
                            end
      rescue RangeError => e
        @api.reject(e, "#{@signature}: offset #{offset}")
      end

      # @return [Array<String>] the bytes of each argument
      def arguments
        if @size != needed_size
          @api.invalid("#{@signature}: needs a parameter block of #{needed_size} bytes, got one of #{@size}")
        end
        unset = @arguments.index(nil)
        unset ? @api.invalid("#{@signature.subject(unset)} at offset #{@spans[unset].begin} is not set") : @arguments
      end

      private

      def needed_size = @spans.last&.end || 0

      def index_at(offset)
        @api.integer(offset, Api::RANGES[:uint]) { "a parameter's offset" }
        @spans.index { _1.cover?(offset) } ||
          @api.invalid("#{@signature}: no parameter is at offset #{offset}. They take the bytes #{@spans}.")
      end

      def patch(index, start, part)
        span = @spans[index]
        if @signature.scalar?(index) || start + part.bytesize > span.size
          @api.invalid("#{@signature.subject(index)} takes the bytes #{span}, " \
                       "got #{part.bytesize} bytes at offset #{span.begin + start}")
        end
        (@arguments[index] || ("\0" * span.size)).b.tap { _1[start, part.bytesize] = part }
      end
    end
  end
end
