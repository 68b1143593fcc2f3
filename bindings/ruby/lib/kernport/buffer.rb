# frozen_string_literal: true

module Kernport
  # A row-major array on the device. Make one with Kernport.array, zeros, empty or frombytes.
  # Its memory is freed by {#free}, or when it is collected.
  class Buffer
    include Owner
    include Views
    include Elements
    include BufferOperators

    BYTES = 0
    DIRECTIVES = { bool: "C*", int8: "c*", int16: "s*", int32: "l*", int64: "q*", uint8: "C*",
                   uint16: "S*", uint32: "L*", uint64: "Q*", float32: "f*", float64: "d*" }.freeze
    private_constant :BYTES, :DIRECTIVES

    # @return [Array<Integer>] its size along each axis
    attr_reader :shape

    # @api private
    attr_reader :type

    # @api private
    def self.of(handle)
      code, shape = Array.new(2) { FFI::MemoryPointer.new(:uint64) }
      rank = Native.get(:uint64, :kp_buffer_layout, handle, code, shape)
      new(handle, DType.of_code(code.read_uint32), rank.zero? ? [] : shape.read_pointer.read_array_of_int64(rank))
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
    alias bytesize nbytes

    # @return [Device] the one that it belongs to
    def device = Device.new(place.first)

    # @return [Symbol] its kind of memory: +:device+, +:pinned+ or +:managed+
    def memory = Allocation::MEMORY_FLAGS.key(place.last & ~Allocation::READ_ONLY)

    # @return [Boolean] whether it is of another library's memory that must not be written
    def read_only? = place.last.anybits?(Allocation::READ_ONLY)

    # Keep the buffer alive while the address is in use.
    #
    # @return [Integer] where its first element is
    def address = Native.get(:uint64, :kp_buffer_address, @handle)

    # Replaces all its elements. A copy from another Buffer, on any device, is queued. Other data
    # may be changed on return.
    #
    # @param data [Object] a Buffer, or any host array; a String is taken as raw bytes
    # @return [self]
    def write(data, stream: nil)
      working_on(stream) do
        case data
        when Buffer then Native.call(:kp_buffer_copy, @handle, fitting(data).handle)
        when String then write_bytes(data.b) # a copy, which another thread cannot change
        else HostArray.to_copy_from(data, @type) { Native.call(:kp_buffer_write_array, @handle, _1) }
        end
      end
    end

    # Queues the setting of every element.
    #
    # @return [self]
    def fill(value, stream: nil)
      working_on(stream) { Values.new([value]).use { |tagged, _| Native.call(:kp_buffer_fill, @handle, tagged) } }
    end

    # Queues a pitched copy: the box of +shape+ at +start+ in +source+ goes to +to+ in this.
    #
    # @return [self]
    def copy_box(source, shape, to: nil, start: nil, stream: nil)
      box = Values.sizes(shape, "a shape")
      corners = [to, start].map { Values.sizes(_1 || ([0] * box.size), "a corner") }
      raise Native.refusal("corners", box.size, corners) if corners.any? { _1.size != box.size }

      here, there, sizes = [*corners, box].map { _1.pack("q*") }
      other = Owner.handle_of(Buffer, source, "copy_box")
      working_on(stream) { Native.call(:kp_buffer_copy_box, @handle, here, other, there, sizes, box.size) }
    end

    # Waits for the work that Kernport has queued on it, so that the host may touch its memory.
    #
    # @return [void]
    def synchronize = Native.call(:kp_buffer_synchronize, @handle)

    # Waits for queued work, and copies its memory to the host.
    #
    # @return [String]
    def tobytes
      bytes = "\0".b * nbytes
      Native.call(:kp_buffer_read, @handle, BYTES, bytes, bytes.size)
      bytes
    end
    alias to_bytes tobytes

    # Waits for queued work, and returns its elements as Arrays nested by its shape.
    #
    # @return [Array]
    def to_a
      return nest(Results.receive { Native.call(:kp_buffer_read_values, @handle, _1) }) unless DIRECTIVES.key?(dtype)

      bytes = tobytes
      items = (Entry.unpack(bytes, @type.code) if Entry::COMPILED) || bytes.unpack(DIRECTIVES.fetch(dtype))
      nest(dtype == :bool ? items.map(&:positive?) : items)
    end

    # Waits for queued work, and copies it to a new array of Numo, which must have been required. A
    # vector's numbers are a further axis.
    #
    # @return [Numo::NArray]
    def to_numo = NumoArrays.from_bytes(tobytes, @type.innermost.name, shape + @type.extents)

    # @return [Buffer] a copy, in the same kind of memory of the same device
    def dup = device.use { Kernport.array(self, memory:) }

    # @return [Buffer] the same as {#dup}
    def clone(freeze: nil) = dup.tap { _1.freeze if freeze || (freeze.nil? && frozen?) }

    # Frees its memory, once the work queued on it is done. Using it is then an error. Its views, and
    # the bound launches and graphs that use it, keep the memory until they go.
    #
    # @return [void]
    def free = release

    # @return [String]
    def inspect = "#<Kernport::Buffer #{dtype} #{shape}>"

    private

    def marshal_dump = [tobytes, dtype, shape, memory]

    def marshal_load((bytes, dtype, shape, memory))
      type = DType.resolve(dtype)
      initialize(Allocation.handle_for(shape, type, memory), type, shape)
      write(bytes)
    end

    def place
      device = FFI::MemoryPointer.new(:uint64)
      flags = Native.get(:uint32, :kp_buffer_place, @handle, device)
      [device.read_uint64, flags]
    end

    def working_on(stream, &)
      Native.call(:kp_buffer_check_stream, @handle, stream.handle) if Stream.option(stream).positive?
      stream ? stream.use(&) : yield
      self
    end

    def fitting(data) = data.tap { Native.call(:kp_buffer_check_shape, data.handle, @handle) }

    def write_bytes(bytes) = Native.call(:kp_buffer_write, @handle, BYTES, bytes, bytes.size)

    def nest(items)
      (shape.size - 1).downto(1).reduce(items) do |flat, axis|
        Array.new(shape.take(axis).reduce(:*)) { |row| flat[row * shape[axis], shape[axis]] }
      end
    end
  end
end
