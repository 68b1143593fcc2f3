# frozen_string_literal: true

require_relative "kernport/errors"
require_relative "kernport/native"
require_relative "kernport/owner"
require_relative "kernport/pointer"
require_relative "kernport/values"
require_relative "kernport/dtype"
require_relative "kernport/members"
require_relative "kernport/uploads"
require_relative "kernport/host_data"
require_relative "kernport/buffer"
require_relative "kernport/device"
require_relative "kernport/stream"
require_relative "kernport/launch_options"
require_relative "kernport/fast_call"
require_relative "kernport/kernel"
require_relative "kernport/library"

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

  private_constant :Native, :Owner, :Values, :HostData, :LaunchOptions, :FastCall, :Uploads

  class << self
    # Loads a kernel library, or builds .cu files through the cache and loads the result.
    #
    # @param path [String, Pathname, Array] one file, or several sources
    # @param options [Hash] +defines+ (a Hash, or Strings such as "N=4"), +include_dirs+,
    #   +libraries+, +arch+, +instantiate+, +export+, +target+ and +flags+; each one value or
    #   an Array
    # @return [Library]
    def load(path, **options, &) = scoped(Library.new(path, options), :close, &)

    # Copies an Array, nested or not, or another Buffer to a new buffer.
    #
    # @raise [ArgumentError] if +dtype+ cannot hold an element
    # @return [Buffer]
    def array(data, dtype, &)
      source = data.is_a?(Buffer) ? data : HostData.new(data, DType.resolve(dtype))
      scoped(Buffer.allocate_on_device(source.shape, dtype).write(source), :free, &)
    end

    # Copies the bytes of a String to a new buffer of one axis.
    #
    # @return [Buffer]
    def frombytes(data, dtype, &)
      raise ArgumentError, "needs a String of bytes, got a #{data.class}" unless data.is_a?(String)

      length = data.bytesize / DType.resolve(dtype).itemsize
      scoped(Buffer.allocate_on_device(length, dtype).write(data), :free, &)
    end

    # @param shape [Integer, Array<Integer>]
    # @param dtype [Symbol, String] such as +:float32+
    # @return [Buffer] a buffer of zeros
    def zeros(shape, dtype, &) = scoped(Buffer.allocate_on_device(shape, dtype, zeroed: true), :free, &)

    # @return [Buffer] a buffer whose elements are not set
    def empty(shape, dtype, &) = scoped(Buffer.allocate_on_device(shape, dtype), :free, &)

    # @return [Device] the one in use: KERNPORT_DEVICE, or the first GPU, or else the CPU
    def device = Device.new(Native.get(:uint64, :kp_device_current))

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
