# frozen_string_literal: true

module SGC
  module Cuda
    # The properties of a GPU, with the members of CUDA 4.2's cudaDeviceProp. A new one is all zeros.
    class CudaDeviceProp < Core::Structure
      sizes = %i[shared_mem_per_block mem_pitch total_const_mem texture_alignment texture_pitch_alignment
                 surface_alignment]
      numbers = Core::Device::PROPERTIES.to_h do |name, attributes|
        next [name, [:int, attributes.size]] if attributes.is_a?(Array)

        [name, sizes.include?(name) ? :size_t : :int]
      end
      fields name: [:char, 256], total_global_mem: :size_t, **numbers

      def inspect = "#<#{self.class} #{name.inspect} #{major}.#{minor}>"
    end
  end
end
