# frozen_string_literal: true

module Kernport
  # A copy of data with one to three axes, for a cudaTextureObject_t or a cudaSurfaceObject_t.
  class Texture
    include Owner

    FLAGS = { normalized: 1, scaled: 2, alias: 4 }.freeze
    private_constant :FLAGS

    # @return [Array<Integer>] the shape of its data
    attr_reader :shape

    # @return [Symbol, DType] the dtype of its data
    attr_reader :dtype

    # @param data [Buffer, Array, Numo::NArray]
    # @param filter [Symbol] +:nearest+ or +:linear+
    # @param address [Symbol, Array<Symbol>] +:clamp+, +:border+, +:wrap+ or +:mirror+, or one of
    #   them for each of x, y and z
    # @param channels [Integer] 2 or 4 if the last axis holds channels
    # @option flags [Boolean] normalized whether coordinates run from 0 to 1
    # @option flags [Boolean] scaled whether 8- and 16-bit integers read as floats
    # @option flags [Boolean] alias whether it is for tex1Dfetch, and reads a buffer in place
    def initialize(data, dtype = nil, filter: :nearest, address: :clamp, channels: 1, **flags)
      source = as_buffer(data, dtype)
      texts = Values.new
      names = [filter, *modes(address)].map { texts.address_of(_1) }.fill(0, 1 + modes(address).size...4)
      options = [48, *names, channel_count(channels), bits_of(flags)].pack("Q5L2")
      own(texts.use { Native.get(:uint64, :kp_texture_create, source.handle, options) }, :kp_texture_release)
      @device = source.device
      @dtype = source.dtype
      @shape = source.shape
    end

    # Queues the replacement of all its texels.
    #
    # @param data [Buffer, Array, Numo::NArray]
    # @return [self]
    def write(data) = tap { copy(:kp_texture_write, as_buffer(data, dtype)) }

    # Queues a copy of its texels to a buffer, by default a new one.
    #
    # @return [Buffer]
    def read(into = @device.use { Kernport.empty(shape, dtype) }) = copy(:kp_texture_read, into)

    # Frees its memory, once the work queued on it is done. Using it is then an error.
    #
    # @return [void]
    def free = release

    # @return [String]
    def inspect = "#<Kernport::Texture #{dtype} #{shape}>"

    private

    def as_buffer(data, dtype)
      return Kernport.array(data, dtype) unless data.is_a?(Buffer)
      return data if dtype.nil? || DType.resolve(dtype).public_form == data.dtype

      raise Native.refusal("texels", dtype, data.inspect)
    end

    def copy(function, buffer)
      other = Owner.handle_of(Buffer, buffer, "a texture's copy")
      Native.call(:kp_buffer_check_shape, other, handle)
      Native.call(function, handle, other)
      buffer
    end

    def modes(address)
      return [address] * 3 unless address.is_a?(Array)
      return address if address.size.between?(1, 3)

      raise Native.refusal("modes", address.inspect)
    end

    def channel_count(channels)
      return channels if channels.is_a?(Integer) && channels.between?(1, (2**32) - 1)

      raise Native.refusal("channels", channels.inspect)
    end

    def bits_of(flags)
      flags.sum do |name, wanted|
        bit = FLAGS.fetch(name) { raise ArgumentError, "a texture has no option named #{name}" }
        Values.flag?(wanted, name) ? bit : 0
      end
    end
  end
end
