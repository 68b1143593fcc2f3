# frozen_string_literal: true

module SGC
  module Cuda
    # Memory on the thread's device. Nothing frees it but {free}, or a reset.
    class CudaDeviceMemory
      # @return [Memory::MemoryPointer] with a +free+ method of its own; null for 0 bytes
      def self.malloc(bytes)
        address = Core::RUNTIME.get(:uint64, :cuMemAlloc_v2, bytes) { "allocating #{bytes} bytes" } unless bytes.eql?(0)
        pointer = Memory::MemoryPointer.new(address)
        pointer.define_singleton_method(:free) { CudaDeviceMemory.free(self) }
        pointer
      end

      # Frees a pointer's memory, and makes it null.
      #
      # @return [nil]
      def self.free(pointer)
        address = Core::RUNTIME.expect(Memory::MemoryPointer, pointer).ptr.address
        Core::RUNTIME.call(:cuMemFree_v2, address) unless address.zero?
        pointer.ptr = nil
      end
    end

    # Copies. Each takes a destination, a source and a count of bytes, and returns nil.
    module CudaMemory
      DIRECTIONS = %i[htoh htod dtoh dtod default].freeze # in the order of CudaMemcpyKind
      private_constant :DIRECTIONS

      module_function

      def memcpy_htoh(destination, source, bytes) = CudaMemory.memcpy(destination, source, bytes, :HOST_TO_HOST)
      def memcpy_htod(destination, source, bytes) = CudaMemory.memcpy(destination, source, bytes, :HOST_TO_DEVICE)
      def memcpy_dtoh(destination, source, bytes) = CudaMemory.memcpy(destination, source, bytes, :DEVICE_TO_HOST)
      def memcpy_dtod(destination, source, bytes) = CudaMemory.memcpy(destination, source, bytes, :DEVICE_TO_DEVICE)

      # @param kind [Symbol, Integer] a member of {CudaMemcpyKind}
      # @return [nil]
      def memcpy(destination, source, bytes, kind)
        direction = DIRECTIONS[Core::RUNTIME.member(CudaMemcpyKind, kind)]
        Core::Copy.new(Core::RUNTIME, direction, destination, source, bytes).run
      end
    end
  end
end
