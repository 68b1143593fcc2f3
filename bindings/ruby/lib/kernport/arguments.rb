# frozen_string_literal: true

module Kernport
  # The arguments of one call as kp_values, with the host's arrays among them.
  #
  # @api private
  class Arguments
    # What Values takes for a host array.
    Tagged = Struct.new(:tag, :address)

    # +name+ is for messages. +parameters+ are the kernel's, if they are known.
    def initialize(name, parameters = nil)
      @name = name
      @parameters = parameters.to_a
      @arrays = {}.compare_by_identity
    end

    # Yields the kp_value array and its length, and then writes back what has changed.
    def use(positional, named = {}, &)
      Threads.pin
      values = Values.new
      positional.each_with_index { |value, index| add(values, index + 1, value, @parameters[index]) }
      named.each { |key, value| add(values, key, value, @parameters.find { _1["name"] == key.to_s }, key) }
      collecting { values.use(&) }
    ensure
      @arrays.each_value { _1&.release }
    end

    private

    def add(values, label, value, parameter, name = nil)
      values.add(tagged(value, parameter.to_h), name)
    rescue ArgumentError => e
      raise ArgumentError, "#{@name}: argument #{label}: #{e.message}"
    end

    def tagged(value, parameter)
      on_host = value.is_a?(Host)
      data = on_host ? value.data : value
      array = @arrays[data] ||= describe(data, parameter)
      return Tagged.new(on_host ? Values::ARRAY_ON_HOST : Values::ARRAY, array.address) if array
      return value if !on_host || data.is_a?(Buffer)

      raise Native.refusal("host", value.inspect)
    end

    def describe(data, parameter)
      HostArray.of(data, parameter["element"]&.then { DType.of_code(_1) }, output: !parameter["const"])
    end

    def collecting
      yield
    rescue OutOfMemoryError
      raise unless @arrays.each_value.any? { _1&.lacked_room? }

      Owner.collect
      yield
    end
  end
end
