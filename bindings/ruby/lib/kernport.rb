# frozen_string_literal: true

require_relative "kernport/errors"
require_relative "kernport/functions"
require_relative "kernport/native"
require_relative "kernport/entry"
require_relative "kernport/threads"
require_relative "kernport/current"
require_relative "kernport/loans"
require_relative "kernport/owner"
require_relative "kernport/pointer"
require_relative "kernport/host"
require_relative "kernport/values"
require_relative "kernport/results"
require_relative "kernport/dtype"
require_relative "kernport/scalar"
require_relative "kernport/members"
require_relative "kernport/packing"
require_relative "kernport/numo_arrays"
require_relative "kernport/raw_memory"
require_relative "kernport/host_array"
require_relative "kernport/write_back"
require_relative "kernport/arguments"
require_relative "kernport/allocation"
require_relative "kernport/views"
require_relative "kernport/elements"
require_relative "kernport/buffer_operators"
require_relative "kernport/buffer"
require_relative "kernport/texture"
require_relative "kernport/device"
require_relative "kernport/stream"
require_relative "kernport/event"
require_relative "kernport/graph"
require_relative "kernport/launch_options"
require_relative "kernport/parameter_list"
require_relative "kernport/form"
require_relative "kernport/bound_launch"
require_relative "kernport/check_report"
require_relative "kernport/specialising"
require_relative "kernport/tuner"
require_relative "kernport/kernel"
require_relative "kernport/library"
require_relative "kernport/loading"
require_relative "kernport/std"
require_relative "kernport/ruby_kernel"
require_relative "kernport/blocks"

# Calls the kernels of an unmodified CUDA source file, on the GPU or on the CPU.
#
# Each method that makes a library or a buffer takes a block, which is given the object, and
# releases it afterwards. It then returns the block's value.
#
# @example
#   lib = Kernport.load("vadd.cu")
#   a = Kernport.array([1, 2, 3], :float32)
#   c = Kernport.zeros(3, :float32)
#   lib.vadd(a, a, c, 3, threads: 3)
#   c.to_a # => [2.0, 4.0, 6.0]
module Kernport
  # The loader's version.
  VERSION = Native.kp_version.freeze

  private_constant :Native, :Owner, :Values, :HostArray, :LaunchOptions, :Entry, :Arguments, :Functions, :Current,
                   :Loans, :Allocation, :Views, :Loading, :Form, :Threads, :Packing, :NumoArrays,
                   :RawMemory, :Results, :WriteBack, :Elements, :BufferOperators

  Entry.install

  class << self
    # Loads a kernel library or a code image (PTX, a cubin, a fatbin or a plain +nvcc -shared+
    # library), or builds .cu files through the cache and loads the result.
    #
    # @param path [String, Pathname, Array] one file, or several sources
    # @param data [String] in place of +path+, the bytes of a library or an image
    # @param options [Hash] for sources, +defines+ (a Hash, or Strings such as "N=4"), +include_dirs+,
    #   +libraries+, +arch+, +instantiate+, +export+, +target+ and +flags+; for an image,
    #   +signatures+; each one value or an Array
    # @option options [#call] on_load is given the library now, and at each reload the new version
    #   before anything runs it
    # @return [Library]
    def load(path = nil, data: nil, **options, &block)
      raise Native.refusal("path or data") if path.nil? == data.nil?

      scoped(data.nil? ? Loading.files(path, options) : Loading.data(data, options), :close, &block)
    end

    # Builds CUDA source that is given as text, through the cache.
    #
    # @param options [Hash] as for {load}
    # @return [Library]
    def compile(source, **options, &) = scoped(Loading.source(source, options), :close, &)

    # Copies an Array, nested or not, another host array, or a Buffer on any device to a new buffer.
    # The dtype of a Buffer or of one of Numo's arrays is the default.
    #
    # @raise [ArgumentError] if +dtype+ cannot hold an element
    # @return [Buffer]
    def array(data, dtype = nil, memory: :device, &block)
      scoped(Allocation.copy_of(data, dtype, memory), :free, &block)
    end

    # Copies the bytes of a String to a new buffer of one axis.
    #
    # @return [Buffer]
    def frombytes(data, dtype, memory: :device, &block)
      raise ArgumentError, "needs a String of bytes, got a #{data.class}" unless data.is_a?(String)

      length = data.bytesize / DType.resolve(dtype).itemsize
      scoped(Allocation.create(length, dtype, memory).write(data), :free, &block)
    end
    alias from_bytes frombytes

    # @param shape [Integer, Array<Integer>]
    # @param dtype [Symbol, String] such as +:float32+
    # @param memory [Symbol] +:device+, +:pinned+ or +:managed+
    # @return [Buffer] a buffer of zeros
    def zeros(shape, dtype, memory: :device, &block)
      scoped(Allocation.create(shape, dtype, memory, Allocation::ZEROED), :free, &block)
    end

    # @return [Buffer] a buffer whose elements are not set
    def empty(shape, dtype, memory: :device, &block) = scoped(Allocation.create(shape, dtype, memory), :free, &block)

    # Makes a buffer of memory on the device in use that something else has allocated.
    #
    # @param address [Integer, #address]
    # @param owner [Object] is kept alive until the buffer has gone and its work is done
    # @param stream [Stream] the owner's, with which every use of the buffer is ordered both ways
    # @return [Buffer]
    def adopt(address, shape, dtype, owner: nil, stream: nil, read_only: false, &block)
      scoped(Allocation.adopt(address, shape, dtype, owner:, stream:, read_only:), :free, &block)
    end

    # With a block, makes the device the fiber's own for that, and returns its value.
    #
    # @param id [String, Symbol] such as "cpu" or "cuda:1"
    # @return [Device] by default the one in use: at first KERNPORT_DEVICE, or the first GPU, or else
    #   the CPU
    def device(id = nil, &)
      handle = id ? Native.get(:uint64, :kp_device_find, Native.text(id)) : Native.get(:uint64, :kp_device_current)
      block_given? ? Device.new(handle).use(&) : Device.new(handle)
    end

    # @return [Array<Device>] the GPUs, and then the CPU devices that KERNPORT_CPU_DEVICES asks for
    def devices = Array.new(Native.get(:uint64, :kp_device_count)) do
                    Device.new(Native.get(:uint64, :kp_device_at, _1))
                  end

    # @return [Stream] the one that the fiber's work goes to when a call names none
    def current_stream = Current.stream || device.default_stream

    # Records the work of the block, which is given the graph, on the device in use.
    #
    # @param overlap [Boolean] whether steps are ordered by their data alone
    # @return [Graph]
    def graph(overlap: false, &block)
      raise ArgumentError, "a graph needs a block to record" unless block

      Graph.new(overlap, &block)
    end

    # @return [Float] the median of the seconds that the device takes for what the block queues
    def benchmark(repeat: 10, warmup: 1, &work)
      raise ArgumentError, "benchmark needs a block" unless work
      unless [repeat, warmup].all?(Integer) && repeat.positive? && !warmup.negative?
        raise Native.refusal("repeat", repeat.inspect, warmup.inspect)
      end

      warmup.times { work.call }
      marks = Array.new(repeat) { [Event.new.record.tap { work.call }, Event.new.record] }
      marks.map { |start, finish| finish.seconds_since(start) }.sort[repeat / 2]
    end

    # @return [Module] the standard kernels, {Std}
    def std = Std

    # Waits for all the work that is queued on the device in use.
    #
    # @return [void]
    def synchronize = device.synchronize

    private

    def scoped(object, release)
      block_given? ? yield(object) : object
    ensure
      object.public_send(release) if block_given?
    end
  end
end
