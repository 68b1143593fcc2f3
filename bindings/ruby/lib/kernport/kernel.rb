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
      holder = FastCall.generate(handle, (@parameters unless @host), method(:call))
      @fast_call = holder.instance_method(:call)
      extend holder
    end

    # Checks the arguments, by position or by name, and queues the kernel. Give +threads+, with or
    # without +block+, or else +grid+ and +block+. With none, arrays of one length that fits a block
    # give +threads+.
    #
    # @option named [Integer, Array<Integer>] threads one to three totals
    # @option named [Integer, Array<Integer>] grid one to three counts of blocks
    # @option named [Integer, Array<Integer>] block one to three counts of threads
    # @option named [Integer] shared bytes of dynamic shared memory
    # @option named [Boolean] cooperative whether the grid may synchronise
    # @option named [Integer, Array<Integer>] cluster one to three counts of blocks
    # @option named [Stream] stream by default, the current one
    # @return [Object] nil, or the value of a host function, which takes only +stream+
    def call(*arguments, **named)
      prepared(arguments, named, Uploads.new) do |*parts|
        next Native.call(:kp_kernel_launch, @handle, *parts) unless @host

        Values.receive { |result| Native.call(:kp_kernel_call, @handle, *parts, result) }
      end
    end

    # Makes the checks of {#call} once.
    #
    # @return [BoundLaunch] a launch that takes no arguments
    def bind(*arguments, **named)
      prepared(arguments, named, Uploads.new(lasting: true)) do |*parts|
        BoundLaunch.new(Native.get(:uint64, :kp_kernel_bind, @handle, *parts), named[:stream])
      end
    end

    # Times block sizes on scratch copies of the buffers. Give +threads+, and no block.
    #
    # @param blocks [Array] the candidates; by default, the usual sizes
    # @param shared_per_thread [Integer] bytes that are added to +shared+ for each thread of a block
    # @return [BoundLaunch] the launch with the fastest
    def tune(*arguments, blocks: nil, shared_per_thread: 0, **named)
      extents = extents_of(blocks)
      tuning = [32, extents.address, extents.size / 32, *Values.sizes([shared_per_thread], "shared_per_thread")]
      prepared(arguments, named, Uploads.new(lasting: true)) do |*parts|
        BoundLaunch.new(Native.get(:uint64, :kp_kernel_tune, @handle, *parts, tuning.pack("QQQq")), named[:stream])
      end
    end

    # @return [Hash{Symbol => Integer}] on the device in use: +max_threads+, +best_block+,
    #   +registers+, +static_shared+, +max_dynamic_shared+, +local_memory+ and +constant_memory+
    def attributes = JSON.parse(Native.get(:text, :kp_kernel_attributes, @handle), symbolize_names: true)

    # @return [Integer] how many such blocks one multiprocessor of the device in use runs at once
    def occupancy(block, shared: 0)
      sizes = Values.sizes([Values.sizes(block, "block").reduce(1, :*), shared], "occupancy")
      Native.get(:uint64, :kp_kernel_occupancy, @handle, *sizes)
    end

    def inspect = "#<Kernport::Kernel #{signature}>"

    private

    # Yields what follows the kernel in a call of kp_kernel_launch.
    def prepared(arguments, named, uploads)
      stream = named[:stream]
      options = LaunchOptions.pack(Stream.option(stream), **named.slice(*LaunchOptions::NAMES))
      Current.choose(stream || Current.stream) do
        positional = arguments.each_with_index.map { |value, index| prepare(uploads, index, value) }
        by_name = named.except(:stream, *LaunchOptions::NAMES).to_h { |key, value| [key, prepare(uploads, key, value)] }
        Values.new(positional, by_name).use { |*tagged| yield options, *tagged }.tap { uploads.write_back }
      end
    end

    def extents_of(blocks)
      unless blocks.nil? || (blocks.is_a?(Array) && !blocks.empty?)
        raise ArgumentError, "blocks needs an Array of block sizes, got #{blocks.inspect}"
      end

      fields = blocks.to_a.flat_map { LaunchOptions.extent(_1, "a block") }
      FFI::MemoryPointer.new(:int64, fields.size + 1).put_array_of_int64(0, fields)
    end

    def prepare(uploads, key, value)
      parameter = parameter_for(key)
      text = @host && value.is_a?(String) && parameter.to_h["type"] == "const int8*"
      text ? value.dup.force_encoding(Encoding::UTF_8) : uploads.replace(value, parameter)
    rescue ArgumentError => e
      raise ArgumentError, "#{signature}: argument #{key.is_a?(Integer) ? key + 1 : key}: #{e.message}"
    end

    # nil among overloads, and where a code image does not tell its type.
    def parameter_for(key)
      return unless @parameters

      parameter = (key.is_a?(Integer) ? @parameters[key] : @parameters.find { _1["name"] == key.to_s }).to_h
      parameter unless %w[integer unknown].include?(parameter["kind"])
    end
  end
end
