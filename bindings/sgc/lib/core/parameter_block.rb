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
        @structs = [] # the parameters that the program has set as bytes
        @first_parts = {}
        @assigned = nil # how many values param= gave, until the program sets the size itself
      end

      def size=(bytes)
        @size = @api.integer(bytes, Api::RANGES[:uint]) { "the size of a parameter block" }
        @assigned = nil
      end

      # Starts afresh. Parameters beyond the values may still be set by their offsets.
      def assign(values)
        given = @signature.pack_first(values)
        @arguments = Array.new(@spans.size) { given[_1] }
        @size = given.empty? ? 0 : @spans[given.size - 1].end
        @assigned = given.size
        @structs = values.each_index.select { values[_1].is_a?(String) }
        @first_parts.clear
      end

      # A number or a pointer goes as the parameter that starts at the offset. Within a struct, it goes
      # as its own bytes, which the block gives.
      def set(offset, value, &part)
        index = index_at(offset)
        start = offset - @spans[index].begin
        return set_part(index, start, part.call) unless start.zero? && whole?(index, value)

        @arguments[index] = @signature.pack_one(index, value)
        @first_parts[index] = part
      rescue RangeError => e
        @api.reject(e, "#{@signature}: offset #{offset}")
      end

      # @return [Array<String>] the bytes of each argument
      def arguments
        @signature.require_count(@assigned) if @assigned && @arguments.include?(nil)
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

      def whole?(index, value)
        @signature.scalar?(index) || (@signature.ambiguous?(index) && !value.is_a?(String) && !@structs.include?(index))
      end

      # A second part shows that the number at the start was not the whole parameter after all.
      def set_part(index, start, part)
        first = @first_parts.delete(index) unless @signature.scalar?(index)
        patch(index, 0, first.call) if first
        patch(index, start, part)
        @structs |= [index]
      end

      def patch(index, start, part)
        span = @spans[index]
        if @signature.scalar?(index) || start + part.bytesize > span.size
          @api.invalid("#{@signature.subject(index)} takes the bytes #{span}, " \
                       "got #{part.bytesize} bytes at offset #{span.begin + start}")
        end
        @arguments[index] = (@arguments[index] || ("\0" * span.size)).b.tap { _1[start, part.bytesize] = part }
      end
    end
  end
end
