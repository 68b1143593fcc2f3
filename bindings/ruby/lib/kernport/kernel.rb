# frozen_string_literal: true

require "json"

module Kernport
  # One kernel or host function of a Library, which it keeps loaded.
  class Kernel
    include Owner

    # @return [String] its C++ name
    attr_reader :name

    # @return [String] its name and parameters, as C++
    attr_reader :signature

    # @api private
    attr_reader :fast_call

    # @api private
    def initialize(handle)
      own(handle, :kp_kernel_release)
      description = JSON.parse(Native.get(:text, :kp_kernel_describe, handle))
      @name, @signature = description.values_at("name", "signature").map(&:freeze)
      @host = description["host"]
      forms = @host ? [nil] : description["parameters"].map { |parameter| parameter["packed"] }
      holder = FastCall.generate(handle, forms, method(:call))
      @fast_call = holder.instance_method(:call)
      extend holder
    end

    # Checks the arguments, by position or by name, and queues the kernel. Give +threads+, with or
    # without +block+, or else +grid+ and +block+.
    #
    # @param threads [Integer, Array<Integer>] one to three totals
    # @param grid [Integer, Array<Integer>] one to three counts of blocks
    # @param block [Integer, Array<Integer>] one to three counts of threads
    # @param shared [Integer] bytes of dynamic shared memory
    # @param cooperative [Boolean] whether the grid may synchronise
    # @return [Object] nil, or the value of a host function, which takes none of these options
    def call(*arguments, threads: nil, grid: nil, block: nil, shared: nil, cooperative: false, **named)
      options = LaunchOptions.pack(threads, grid, block, shared, cooperative:)
      Values.new(arguments, named).use do |*values|
        next Native.call(:kp_kernel_launch, @handle, options, *values) unless @host

        Values.receive { |result| Native.call(:kp_kernel_call, @handle, options, *values, result) }
      end
    end

    def inspect = "#<Kernport::Kernel #{signature}>"
  end
end
