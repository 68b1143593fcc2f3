# frozen_string_literal: true

module Kernport
  # Turns Ruby blocks into CUDA C++. It is loaded on first use, and docs/architecture.md has the stages.
  #
  # @api private
  module Compiler
    # A line of the user's Ruby.
    Place = Struct.new(:file, :line) do
      # A block of Kernport's own, such as that of Buffer#+, is refused at the line that has called it.
      def refuse(message)
        outside = caller_locations.find { !_1.path.start_with?(__dir__, "<internal:") } if file.start_with?(__dir__)
        raise CompileError, "#{outside ? "#{outside.path}:#{outside.lineno}" : "#{file}:#{line}"}: #{message}"
      end
    end

    # Yields; and if that is refused, and the first buffer is another device's, yields there.
    def self.beside(operands, &)
      yield
    rescue ArgumentError
      device = operands.grep(Buffer).first&.device
      device && device != Kernport.device ? device.use(&) : raise
    end

    # Of options, which the caller may change later. No valid ones are so deep, and others may contain themselves.
    def self.copy(value, depth = 0)
      return value if depth == 8

      case value
      when Hash then value.transform_values { copy(_1, depth + 1) }
      when Array then value.map { copy(_1, depth + 1) }
      when String then value.dup
      else value
      end
    end

    # Yields a copy of the key, and keeps the block's value under it. +cache+ forgets all when it is large, as +eval+
    # can make it.
    def self.remember(cache, key)
      value = yield(key = copy(key))
      cache.clear if cache.size >= 4096
      cache[key] = value
    end
  end
end

%w[bytecode block_text syntax reader definition type values element record inputs parameters helpers function variables
   branches loops iterations calls assignments indexing arithmetic comparisons number_methods integer_methods
   prelude math_functions cuda_functions device_functions translator program block_kernel broadcast map_kernel traits
   mapping reduction_kernels any_order host_number reduction].each do |name|
  require_relative "compiler/#{name}"
end
Kernport.const_get(:Entry).install_maps
