# frozen_string_literal: true

module SGC
  module CU
    # A GPU.
    class CUDevice
      # The members of a CUDevProp that a cudaDeviceProp has under another name.
      RENAMED = { simd_width: :warp_size, texture_align: :texture_alignment,
                  total_constant_memory: :total_const_mem }.freeze
      private_constant :RENAMED
      private_class_method :new

      class << self
        # @return [Integer]
        def count = Core::Device.count(Core::DRIVER)

        # @return [CUDevice]
        def get(index) = new(Core::Device.new(Core::DRIVER, index))

        # @return [CUDevicePtr] new memory in the current context
        def malloc(bytes)
          CUDevicePtr.send(:new, Core::DRIVER.get(:uint64, :cuMemAlloc_v2, bytes) { "allocating #{bytes} bytes" })
        end

        # @return [Boolean] whether the first device can reach the second; or the current one, the first
        def can_access_peer?(device, peer = nil)
          from, to = (peer ? [device, peer] : [CUContext.device, device]).map { unwrap(_1) }
          from.can_access?(to)
        end

        private

        def unwrap(device) = Core::DRIVER.expect(CUDevice, device).send(:device)
      end

      def initialize(device)
        @device = device
      end

      # @return [String]
      def name = device.name

      # @return [Integer] in bytes
      def total_mem = device.total_global_mem

      # @param name [Symbol] a member of {CUDeviceAttribute}
      # @return [Integer]
      def attribute(name) = device.attribute(Core::DRIVER.member(CUDeviceAttribute, name))

      # @return [Hash{Symbol => Integer}] +major+ and +minor+
      def compute_capability = { major: device.property(:major), minor: device.property(:minor) }

      # @return [Hash{Symbol => Integer, Array<Integer>}] the members of a {CUDevProp}
      def properties = CUDevProp.members.sort.to_h { [_1, device.property(RENAMED.fetch(_1, _1))] }

      # @return [Integer] the driver's handle
      def to_api = device.handle

      def ==(other) = other.is_a?(CUDevice) && to_api == other.to_api
      def inspect = "#<#{self.class} #{to_api}>"

      private

      attr_reader :device
    end
  end
end
