# frozen_string_literal: true

module SGC
  module Cuda
    # A kernel of the loaded libraries, by its name. Each argument goes as the type that the kernel
    # declares: a number, a {Memory::MemoryPointer}, or a struct's bytes in a String.
    #
    # @example
    #   CudaFunction.load_lib_file("libvadd.so")
    #   CudaFunction.configure(Dim3.new(1), Dim3.new(10))
    #   CudaFunction.setup(a, b, c, 10)
    #   CudaFunction.new("vadd").launch
    class CudaFunction
      class << self
        # Reads the kernels of a library that nvcc has built. None of its host code runs.
        #
        # @return [Class]
        def load_lib_file(path) = tap { Core::LIBRARIES.add(path) }

        # Loads lib<name>.so from a folder of LD_LIBRARY_PATH, or else the working one.
        #
        # @return [Class]
        def load_lib(name)
          paths = [*ENV.fetch("LD_LIBRARY_PATH", "").split(":"), "."].map { File.expand_path("lib#{name}.so", _1) }
          load_lib_file(paths.find { File.file?(_1) } || paths.last)
        end

        # @return [Class]
        def unload_all_libs = tap { Core::LIBRARIES.clear }

        # Sets the size of the thread's next launch.
        #
        # @param grid [Dim3]
        # @param block [Dim3]
        # @param stream [CudaStream, Object] anything else means the default stream
        # @return [Class]
        def configure(grid, block, shared_bytes = 0, stream = 0)
          pending.configuration = nil
          tap { pending.configuration = [sizes(grid), sizes(block), shared_bytes, stream] }
        end

        # Sets all the arguments of the thread's next launch, which checks them.
        #
        # @return [Class]
        def setup(*arguments)
          pending.arguments = nil
          tap { pending.arguments = arguments.map { Core::Signature.capture(Core::RUNTIME, _1) } }
        end

        private

        def pending = Core::RUNTIME.thread
        def sizes(dim3) = Core::RUNTIME.expect(Dim3, dim3).to_a
      end

      # @return [String]
      attr_reader :name

      # @param name [String] a symbol, or a C++ name that only one kernel has. Each use looks it up.
      def initialize(name)
        @name = name
      end

      # @return [CudaFunctionAttributes]
      def attributes
        kernel = function
        Core::Members::FUNCTION_ATTRIBUTES.each_with_index.with_object(CudaFunctionAttributes.new) do |(key, id), all|
          all[key.downcase] = kernel.attribute(id)
        end
      end

      # @param config [Symbol] a member of {CudaFunctionCache}
      def cache_config=(config)
        function.prefer_cache(api.member(CudaFunctionCache, config))
      end

      # Uses up what {configure} and {setup} have set, even if it fails.
      #
      # @return [self]
      def launch
        configuration, arguments = take_pending
        api.refuse(Core::Status::MISSING_CONFIGURATION, "call configure before each launch") unless configuration
        packed = Core::LIBRARIES.signature(checked_name).pack(arguments || [])
        tap { function.launch(*configuration, packed) }
      end

      private

      def api = Core::RUNTIME
      def checked_name = api.name_of("function", name)
      def function = Core::LIBRARIES.function(checked_name)

      def take_pending
        state = api.thread
        [state.configuration, state.arguments].tap { state.configuration = state.arguments = nil }
      end
    end
  end
end
