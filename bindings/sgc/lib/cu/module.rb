# frozen_string_literal: true

module SGC
  module CU
    # Kernels and variables in a context, from PTX, a cubin, a fatbin or a plain library.
    class CUModule
      def initialize
        @program = nil
      end

      # @param path [String, Pathname]
      # @return [self]
      def load(path) = adopt(Core::Image.read(Core::DRIVER, path))

      # @param data [String] what such a file holds
      # @return [self]
      def load_data(data) = adopt(Core::Image.new(Core::DRIVER, data))
      alias load_fat_binary load_data

      # As {#load_data}. It takes no options for the compiler.
      #
      # @return [self]
      def load_data_ex(data, *options)
        return load_data(data) if options.all? { [nil, {}, []].include?(_1) }

        raise NotImplementedError, "load_data_ex takes no options. Give them to nvcc, and load its cubin."
      end

      # @return [self]
      def unload
        program.unload
        @program = nil
        self
      end

      # @param name [String] a symbol, or a C++ name that only one kernel has
      # @return [CUFunction]
      def function(name)
        name = Core::DRIVER.name_of("function", name)
        CUFunction.send(:new, program.function(name))
      end

      # @return [Array(CUDevicePtr, Integer)] a variable's address, and its size in bytes
      def global(name)
        name = Core::DRIVER.name_of("global", name)
        address, bytes = program.global(name)
        [CUDevicePtr.send(:new, address), bytes]
      end

      # @raise [NotImplementedError]
      def texref(_name) = raise(NotImplementedError, Core::NO_TEXTURE_REFERENCES)
      alias surfref texref

      def inspect = "#<#{self.class} #{@program&.label || "(empty)"}>"

      private

      def adopt(image) = tap { @program = Core::Program.new(Core::DRIVER, image) }

      def program = @program || Core::DRIVER.refuse(Core::Status::INVALID_HANDLE, "this CUModule has nothing loaded")
    end
  end
end
