# frozen_string_literal: true

module SGC
  module Core
    # The runtime's one list of libraries. Each goes into a context at its first use there, and so
    # again after a reset.
    class Libraries
      def initialize(api)
        @api = api
        @programs = {} # by image, and then by context
        @lock = Mutex.new
      end

      # The latest library hides the kernels of the same name in earlier ones.
      def add(path)
        image = Image.read(@api, path)
        @lock.synchronize do
          image = @programs.each_key.find { _1.parts == image.parts } || image
          @programs[image] = @programs.delete(image) || {}
        end
      end

      def clear
        programs = @lock.synchronize { @programs.values.flat_map(&:values).tap { @programs.clear } }
        programs.each(&:unload)
      end

      # @return [Signature] without using the GPU
      def signature(name) = @lock.synchronize { image_with(name).find(name) }

      # @return [Function] in the thread's context
      def function(name)
        context = @api.context
        @lock.synchronize do
          image = image_with(name)
          programs = @programs[image]
          programs.keep_if { |_, program| program.alive? } unless programs.key?(context)
          (programs[context] ||= Program.new(@api, image)).function(name)
        end
      end

      private

      def image_with(name)
        images = @programs.keys
        images.reverse_each.find { _1.find(name) } or begin
          hint = images.empty? ? "Call load_lib_file first" : images.map(&:contents).join(". ")
          @api.refuse(Status::NOT_FOUND, "no kernel is named #{name}. #{hint}.")
        end
      end
    end
  end
end
