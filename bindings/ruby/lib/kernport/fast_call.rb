# frozen_string_literal: true

module Kernport
  # Generates each kernel's +call+, which writes the usual arguments straight into a kp_packet.
  #
  # Anything else goes to Kernel#call, and the loader checks both alike. A name from the library goes
  # into the generated source only as a literal. The method does not use +self+, so a Library can take
  # it as its own.
  #
  # @api private
  module FastCall
    MISSING = Object.new.freeze
    NAMED_OPTIONS = %i[shared cooperative cluster].freeze

    # A packet is out of the pool while it is in use, so no other thread or handler writes to it. FFI
    # raises a RangeError for an Integer that is too large, where Array#pack would wrap it.
    TEMPLATE = <<~RUBY.freeze
      # frozen_string_literal: true
      def call(%<parameters>s *rest, threads: nil, grid: nil, block: nil, stream: nil, **named)
        if !named.empty? && (ordered = FastCall.by_name(NAMES, named, [%<arguments>s]))
          %<arguments>s named, as_given = ordered
        end
        if %<tests>s rest.empty? && (ordered || named.empty?) && (stream.nil? || Stream === stream)
          on = stream ? stream.handle : Current::USED.empty? ? 0 : Current.handle || 0
          packet = POOL.pop || Packet.allocate(%<handle>d, %<count>d)
          status = begin
            if named.empty? && threads.nil? && Integer === grid && Integer === block
              packet.put_array_of_int64(#{Packet::FLAGS}, [0, on, grid, block, %<words>s])
            elsif named.empty? && grid.nil? && block.nil? && Integer === threads
              packet.put_array_of_int64(#{Packet::FLAGS}, [#{Packet::THREADS}, on, threads, 0, %<words>s])
            else
              packet.put_array_of_int64(#{Packet::FLAGS}, [#{Packet::OPTIONS}, on, 0, 0, %<words>s])
              packet.put_bytes(%<options_at>d, LaunchOptions.pack(0, threads:, grid:, block:, **named))
            end
            %<reals>s
            Native.kp_kernel_try_launch_packed(packet)
          rescue RangeError
            nil
          end
          done = status == 0 || (status && FastCall.finish(status, packet))
          POOL << packet
          return if done
        end
        # A reload may have moved the names.
        given, named = as_given || [[%<arguments>s], named]
        given = given.reject { |argument| MISSING.equal?(argument) }
        GENERAL.call(*given, *rest, threads:, grid:, block:, stream:, **named)
      end
    RUBY

    class << self
      # A module with the +call+ for a kernel. +parameters+ is nil unless it is a single kernel.
      def generate(handle, parameters, general)
        Module.new.tap do |holder|
          next holder.define_method(:call, &general) unless parameters&.all? { _1["packed"] }

          { GENERAL: general, POOL: [], NAMES: usable_names(parameters) }.each { holder.const_set(_1, _2) }
          holder.module_eval(source(handle, parameters), __FILE__, __LINE__)
        end
      end

      # Whether it has launched. The general call explains a refusal, or follows a reload.
      def finish(status, packet)
        Packet.finish(status, packet)
        true
      rescue ArgumentError
        false
      end

      # If the names fill just the gaps: all the arguments, the other keywords, and the call as it was.
      def by_name(names, named, given)
        rest = named.dup
        filled = given.zip(names).map { |value, name| MISSING.equal?(value) ? rest.delete(name) { return nil } : value }
        filled << rest << [given, named] if rest.each_key.all? { NAMED_OPTIONS.include?(_1) }
      end

      private

      def usable_names(parameters)
        names = parameters.map { _1["name"].to_sym }
        names.map { names.count(_1) == 1 && !NAMED_OPTIONS.include?(_1) && !_1.empty? ? _1 : MISSING }
      end

      def source(handle, parameters)
        names = Array.new(parameters.size) { "a#{_1}" }
        slots = Slots.new(names.zip(parameters.map { _1["packed"] }))
        format(TEMPLATE, handle:, count: slots.count, options_at: Packet.offset_of(slots.count),
                         parameters: names.map { "#{_1} = MISSING, " }.join, arguments: names.map { "#{_1}, " }.join,
                         tests: slots.tests.map { "#{_1} && " }.join, words: slots.words.join(", "),
                         reals: slots.reals.join("\n"))
      end
    end
  end
end
