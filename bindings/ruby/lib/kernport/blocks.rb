# frozen_string_literal: true

# A console's code has no file to read a block from.
RubyVM.keep_script_lines = true if defined?(RubyVM) && (defined?(IRB::Irb) || defined?(Pry) || defined?(IRuby))

module Kernport # rubocop:disable Style/Documentation
  autoload :Compiler, "#{__dir__}/compiler"
  private_constant :Compiler

  class << self
    # Makes a kernel of a block, which each thread runs. docs/ruby_kernels.md has the language.
    #
    # @example
    #   double = Kernport.kernel { |x| x[global_id] *= 2 if global_id < x.size }
    #   double.call(buffer, threads: buffer.size)
    # @param options [Hash] those of {compile}; and +include+, the .cu files whose __device__ functions it calls
    # @raise [CompileError] with the file and the line, for what a kernel cannot have
    # @return [RubyKernel]
    def kernel(**options, &block) = RubyKernel.new(block || refuse_no_block("kernel"), options)

    # Runs a block for each element, as one kernel, with NumPy's broadcasting.
    #
    # @example
    #   Kernport.map(x, y) { |a, b| Math.hypot(a, b) }
    # @param operands [Array] buffers, host arrays, Ranges of Integers, or values that are the same for all elements
    # @param options [Hash] as for {kernel}
    # @option options [Symbol, DType, Array] :dtype of the result; by default, the type that the block computes in
    # @return [Buffer, Array<Buffer>] a buffer for each value that the block gives
    def map(*operands, **options, &block)
      refuse_no_block("map") unless block
      Compiler.beside(operands) { Compiler::Mapping.run(operands, block, options) }
    end

    # Combines the elements and +initial+ by a block, two at a time, in any order.
    #
    # @example
    #   Kernport.reduce(x, 0, map: ->(a) { a * a }) { |a, b| a + b }
    # @param axis [Integer] the one to reduce; by default, all
    # @param map [Proc] is applied to each element first, in the same kernel
    # @param options [Hash] as for {kernel}
    # @return [Numeric, Boolean, Buffer] a number, which it waits for; or with +axis+, a buffer
    def reduce(buffer, initial, axis: nil, map: nil, **options, &block)
      raise Native.refusal("kind", "map", "a lambda", map.inspect) unless map.nil? || map.is_a?(Proc)

      refuse_no_block("reduce") unless block
      Compiler.beside([buffer]) { Compiler::Reduction.run(buffer, axis, [initial, block, map], options) }
    end

    private

    def refuse_no_block(name) = raise(ArgumentError, "#{name} needs a block")
  end
end
