# frozen_string_literal: true

module Kernport
  # A row-major array on the device. Make one with Kernport.array, zeros, empty or frombytes.
  # Its memory is freed by {#free}, or when it is collected.
  class Buffer
    include Owner

    BYTES = 0
    DIRECTIVES = { bool: "C*", int8: "c*", int16: "s*", int32: "l*", int64: "q*", uint8: "C*",
                   uint16: "S*", uint32: "L*", uint64: "Q*", float32: "f*", float64: "d*" }.freeze
    private_constant :BYTES, :DIRECTIVES

    # @return [Array<Integer>] its size along each axis
    attr_reader :shape

    # @api private
    attr_reader :handle

    # @api private
    def self.allocate_on_device(shape, dtype, zeroed: false)
      type = DType.resolve(dtype)
      shape = Values.sizes(shape, "a shape")
      new(Native.get(:uint64, :kp_buffer_create, type.code, shape.pack("q*"), shape.size, zeroed ? 1 : 0), type, shape)
    end

    # @api private
    def initialize(handle, type, shape)
      own(handle, :kp_buffer_release)
      @type = type
      @shape = shape.dup.freeze
    end

    # @return [Symbol, DType] the type of its elements: +:float32+, say, or one of a library's
    def dtype = @type.public_form

    # @return [Integer] the number of its elements
    def size = shape.reduce(1, :*)

    # @return [Integer] the bytes that its elements take
    def nbytes = size * @type.itemsize

    # Replaces all its elements.
    #
    # @param data [Array, Buffer, String] a String is taken as raw bytes
    # @return [self]
    def write(data)
      case data
      when Buffer then Native.call(:kp_buffer_copy, @handle, fitting(data).handle)
      when String then write_bytes(data.b) # a copy, which another thread cannot change
      when HostData then fitting(data).write_to(@handle)
      else write(HostData.new(data, @type))
      end
      self
    end

    # Waits for queued work, and copies its memory to the host.
    #
    # @return [String]
    def tobytes
      bytes = "\0".b * nbytes
      Native.call(:kp_buffer_read, @handle, BYTES, bytes, bytes.size)
      bytes
    end

    # Waits for queued work, and returns its elements as Arrays nested by its shape.
    #
    # @return [Array]
    def to_a
      return nest(Values.receive { Native.call(:kp_buffer_read_values, @handle, _1) }) unless DIRECTIVES.key?(dtype)

      items = tobytes.unpack(DIRECTIVES.fetch(dtype))
      nest(dtype == :bool ? items.map(&:positive?) : items)
    end

    # Frees its memory, once the work queued on it is done. Using it is then an error.
    #
    # @return [void]
    def free
      @release.call
      nil
    end

    def inspect = "#<Kernport::Buffer #{dtype} #{shape}>"

    private

    # Flat data fills any shape, and any data a flat buffer. The loader checks lengths.
    def fitting(data)
      return data if data.shape == shape || data.shape.size < 2 || shape.size < 2

      raise ArgumentError, "the buffer has the shape #{shape}, and the data #{data.shape}"
    end

    def write_bytes(bytes) = Native.call(:kp_buffer_write, @handle, BYTES, bytes, bytes.size)

    def nest(items)
      (shape.size - 1).downto(1).reduce(items) do |flat, axis|
        Array.new(shape.take(axis).reduce(:*)) { |row| flat[row * shape[axis], shape[axis]] }
      end
    end
  end
end
