# frozen_string_literal: true

module SGC
  module Core
    # An image that is loaded in the thread's context, as a module for each of its parts.
    class Program
      ERROR_LOG_OPTIONS = [5, 6].freeze # the buffer, and its size

      def initialize(api, image)
        @api = api
        @image = image
        @context = api.context
        @functions = {}
        @modules = []
        image.parts.each_index { @modules << load_part(_1) }
      rescue StandardError
        unload if @modules
        raise
      end

      def label = @image.label
      def alive? = !@modules.nil? && @context.alive?(@api)

      def check
        return if alive?

        cause = @modules ? "ended when its context was destroyed or reset" : "has been unloaded"
        @api.refuse(Status::INVALID_HANDLE, "#{label} #{cause}. Load it again.")
      end

      def unload
        @context.within(@api) { @modules.compact.each { @api.call(:cuModuleUnload, _1) } } if alive?
        @modules = nil
      end

      # @return [Function]
      def function(name)
        check
        signature = @image.find(name) ||
                    @api.refuse(Status::NOT_FOUND, "no kernel is named #{name}. #{@image.contents}.")
        @functions[signature] ||= Function.new(@api, self, signature, @modules[signature.image])
      end

      # @return [Array(Integer, Integer)] a variable's address and size
      def global(name)
        check
        out = FFI::MemoryPointer.new(:uint64, 2)
        @modules.compact.each do |handle|
          status = @api.try(:cuModuleGetGlobal_v2, out, out + 8, handle, name)
          next if status == Status::NOT_FOUND

          @api.check(:cuModuleGetGlobal_v2, status)
          return out.read_array_of_uint64(2)
        end
        @api.refuse(Status::NOT_FOUND, "#{label} has no variable named #{name}")
      end

      private

      def load_part(index)
        out = FFI::MemoryPointer.new(:pointer)
        status, log = load_data(out, @image.parts[index])
        return out.read_pointer if status.zero?
        return if spare?(index)

        status = Status::NO_BINARY_FOR_GPU if for_later_gpu?(@image.parts[index])
        @api.check(:cuModuleLoadDataEx, status) { "loading #{label}#{" (#{log})" unless log.empty?}" }
      end

      def load_data(out, part)
        data = FFI::MemoryPointer.new(part.bytesize + 1).put_bytes(0, part)
        log = FFI::MemoryPointer.new(4096)
        options = FFI::MemoryPointer.new(:int, 2).write_array_of_int(ERROR_LOG_OPTIONS)
        values = FFI::MemoryPointer.new(:uint64, 2).write_array_of_uint64([log.address, log.size - 1])
        status = @api.try(:cuModuleLoadDataEx, out, data, 2, options, values)
        [status, log.get_string(0).force_encoding(Encoding::UTF_8).scrub.strip]
      end

      # nvcc's link step adds a part with no kernels and no PTX to a library, which few GPUs can load.
      def spare?(index) = @image.parts.size > 1 && @image.kernels.none? { _1.image == index }

      # The driver calls such PTX invalid.
      def for_later_gpu?(part)
        target = part[/\A[^\0]*?^\s*\.target\s+sm_(\d+)/n, 1] or return false
        device = Device.new(@api, @context.device(@api))
        target.to_i > (10 * device.property(:major)) + device.property(:minor)
      end
    end
  end
end
