# frozen_string_literal: true

module Kernport
  # The kernels that are made of a Kernel: with rules for shapes, or with a template's arguments.
  module Specialising
    # @api private
    def self.argument_text(argument)
      case argument
      when Symbol, DType then Native.get(:text, :kp_dtype_cpp_name, DType.resolve(argument).code)
      when Integer, true, false, String then argument.to_s
      else raise Native.refusal("kind", "a template's argument", "a dtype, an Integer or C++ text", argument.inspect)
      end
    end

    # Its calls check the arrays' extents, and leave out the integers that the rules give.
    #
    # @example
    #   lib[:matvec].shaped(m: "rows, cols", v: "cols", out: "rows", threads: "rows")
    # @param rules [Hash] by the name of a parameter or of a size: a String, a Symbol, an Integer, or an Array of those
    # @return [Kernel]
    def shaped(**rules)
      texts = rules.transform_values { [*_1].join(", ") }
      Kernel.new(handle_with(texts), *@origin, { **@rules.to_h, **texts })
    end

    # Gives a template its first arguments. A call deduces the others.
    #
    # @param arguments [Array] dtypes, Integers, true or false, or C++ in Strings
    # @return [Kernel]
    def [](*arguments)
      found = @origin.first[instance_name(arguments)]
      @rules ? found.shaped(**@rules) : found
    end

    # Builds the missing ones in one go.
    #
    # @param arguments [Array] for each, what {#[]} takes
    # @return [Array<Kernel>]
    def instances(arguments)
      kept = Values.new
      names = arguments.map { kept.address_of(instance_name([*_1])) }
      Native.call(:kp_library_instantiate, @origin.first.__send__(:handle), names.pack("Q*"), names.size)
      arguments.map { self[*_1] }
    end

    private

    def handle_with(rules)
      kept = Values.new
      Native.get(:uint64, :kp_kernel_shaped, handle, rules.flatten.map { kept.address_of(_1) }.pack("Q*"), rules.size)
    end

    def instance_name(arguments)
      name = @origin.last
      texts = arguments.map { Specialising.argument_text(_1) }
      "#{name.end_with?(">") ? "#{name.chop}, " : "#{name}<"}#{texts.join(", ")}>"
    end
  end
end
