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
      @host, @parameters = description.values_at("host", "parameters")
      forms = @host || !@parameters ? [nil] : @parameters.map { |parameter| parameter["packed"] }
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
    # @param stream [Stream] by default, the device's own
    # @return [Object] nil, or the value of a host function, which takes none of these options
    def call(*arguments, threads: nil, grid: nil, block: nil, shared: nil, cooperative: false, stream: nil, **named)
      options = LaunchOptions.pack(threads, grid, block, shared, cooperative:, stream:)
      uploads = Uploads.new
      positional = arguments.each_with_index.map { |value, index| prepare(uploads, index, value) }
      values = Values.new(positional, named.to_h { |key, value| [key, prepare(uploads, key, value)] })
      values.use { |*tagged| run(options, tagged) }.tap { uploads.write_back }
    end

    def inspect = "#<Kernport::Kernel #{signature}>"

    private

    def run(options, tagged)
      return Native.call(:kp_kernel_launch, @handle, options, *tagged) unless @host

      Values.receive { |result| Native.call(:kp_kernel_call, @handle, options, *tagged, result) }
    end

    def prepare(uploads, key, value)
      parameter = @parameters && (parameter_for(key) || {})
      text = @host && value.is_a?(String) && parameter.to_h["type"] == "const int8*"
      text ? value.dup.force_encoding(Encoding::UTF_8) : uploads.replace(value, parameter)
    rescue ArgumentError => e
      raise ArgumentError, "#{signature}: argument #{key.is_a?(Integer) ? key + 1 : key}: #{e.message}"
    end

    def parameter_for(key) = key.is_a?(Integer) ? @parameters[key] : @parameters.find { _1["name"] == key.to_s }
  end
end
