# frozen_string_literal: true

module Kernport
  module Compiler
    # What a kernel knows of CUDA's threads and memory, for the Translator.
    module CudaFunctions
      # CUDA's name for each, and the width of its greatest value.
      INDICES = { thread_idx: ["threadIdx", 10], block_idx: ["blockIdx", 31], block_dim: ["blockDim", 11],
                  grid_dim: ["gridDim", 31] }.freeze
      BARRIERS = { sync_threads: "__syncthreads()", sync_warp: "__syncwarp()", thread_fence: "__threadfence()" }.freeze
      SHUFFLES = { shuffle: "__shfl_sync", shuffle_up: "__shfl_up_sync", shuffle_down: "__shfl_down_sync",
                   shuffle_xor: "__shfl_xor_sync" }.freeze
      ATOMICS = { atomic_add: "atomicAdd", atomic_min: "atomicMin", atomic_max: "atomicMax", atomic_and: "atomicAnd",
                  atomic_or: "atomicOr", atomic_xor: "atomicXor", atomic_exchange: "atomicExch",
                  atomic_cas: "atomicCAS" }.freeze
      OF_THREADS = [*INDICES.keys, *BARRIERS.keys, *SHUFFLES.keys, :ballot, :shared].freeze
      ALL_LANES = "0xffffffffU"

      private

      def call_function(name, given, wanted)
        return global_id(nil) if name == :global_id && given.empty?
        return atomic(name, given, wanted) if ATOMICS.key?(name)
        return thread_function(name, given) if OF_THREADS.include?(name)

        conversion(name, given) || device_function(name, given) || math(name, given) || unknown_function(name)
      end

      def unknown_function(name)
        refuse("a kernel cannot call `#{name}`. It can use the variables and lambdas around it, and the __device__ " \
               "functions of the files that `include:` names.")
      end

      def global_id(axis)
        return @element_index if @element_index.is_a?(Value) && axis.nil?

        require_threads(:"global_id#{".#{axis}" if axis}")
        axis ||= :x
        Value.new("((long long)blockIdx.#{axis} * blockDim.#{axis} + threadIdx.#{axis})", Type.natural(42))
      end

      def require_threads(name)
        refuse("`#{name}` is for Kernport.kernel. This block is given elements, and not threads.") if @element_index
      end

      def thread_function(name, given)
        require_threads(name)
        return shared(given) if name == :shared
        return shuffle(name, given) if SHUFFLES.key?(name)

        takes(name, given, name == :ballot ? 1 : 0)
        return temporary("__ballot_sync(#{ALL_LANES}, #{truth(given.first)})", Type.natural(32)) if name == :ballot
        return NIL_VALUE.tap { emit("#{BARRIERS[name]};") } if BARRIERS.key?(name)

        variable, width = INDICES.fetch(name)
        Fields.new(%i[x y z].to_h { [_1, Value.new("(long long)#{variable}.#{_1}", Type.natural(width))] })
      end

      def shared((dtype, *sizes))
        element = shared_element(dtype).tap { @function.use(_1) }
        sizes = sizes.first.items if sizes.first.is_a?(List)
        extents = sizes.map { constant(_1, "the size of a shared array") }
        refuse("`shared` takes a dtype and sizes above 0, got #{extents}") if extents.empty? || extents.min < 1
        name = @function.declare(@assigning || "shared") { "__shared__ #{element.code} #{_1}[#{extents.reduce(:*)}]" }
        Storage.new(name, element, extents.map { Value.of(_1) }).then { View.new(_1, _1.extents) }
      end

      def shared_element(dtype)
        Element.of(DType.resolve(dtype.is_a?(Opaque) ? dtype.object : nil).description) || raise(ArgumentError)
      rescue ArgumentError
        refuse("`shared` needs a dtype first, such as :float32, got #{dtype&.phrase || "nothing"}")
      end

      def shuffle(name, given)
        takes(name, given, 2)
        value = real(given.first, "`#{name}`")
        lane = integer(given.last, "the lane of `#{name}`")
        type = value.type.with_width(value.type.width && Type::ANY_WIDTH)
        temporary("#{SHUFFLES[name]}(#{ALL_LANES}, #{value.code}, (int)#{lane.code})", type)
      end

      # It takes a buffer, its indices, which may be in an Array, and the value; +atomic_cas+ takes two values.
      def atomic(name, (view, *rest), wanted)
        values = rest.pop(name == :atomic_cas ? 2 : 1)
        refuse("`#{name}` takes a buffer, an index and a value") unless view.is_a?(View) && values.any?
        slot = element_slot(view, rest.first.is_a?(List) ? rest.first.items : rest)
        slot.storage.written = true
        code = atomic_call(name, slot, values.map { stored(slot.element, _1) })
        wanted ? temporary(code, slot.element.type) : NIL_VALUE.tap { emit("#{code};") }
      end

      def atomic_call(name, slot, values)
        element = slot.element
        is_float = %w[float32 float64].include?(element.name)
        if is_float && %i[atomic_min atomic_max atomic_exchange].include?(name)
          return atomic_choice(name, slot, values.first)
        end

        unless element.name.match?(/\Au?int(32|64)\z/) || (is_float && name == :atomic_add)
          refuse("`#{name}` does not work on #{element.name}")
        end

        # CUDA has a signed 64-bit form of only these two.
        own = element.name == "int64" && !%i[atomic_min atomic_max].include?(name) ? "unsigned long long" : element.code
        "(#{element.code})#{ATOMICS[name]}((#{own}*)&#{slot.code}, #{values.map { "(#{own})#{_1}" }.join(", ")})"
      end

      def atomic_choice(name, slot, value)
        own = slot.element.code
        choice = { atomic_min: "kp::least(a, b)", atomic_max: "kp::greatest(a, b)", atomic_exchange: "b" }.fetch(name)
        "kp::atomic_choice(&#{slot.code}, #{value}, #{own == "float" ? "0U" : "0ULL"}, " \
          "[](#{own} a, #{own} b) { return #{choice}; })"
      end
    end
  end
end
