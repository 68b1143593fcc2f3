# frozen_string_literal: true

module Kernport
  # The host's arrays among the arguments of one call: uploaded for it, and written back.
  #
  # @api private
  class Uploads
    NUMO = { "SFloat" => :float32, "DFloat" => :float64, "SComplex" => :complex64, "DComplex" => :complex128 }.freeze

    def initialize(lasting: false)
      @lasting = lasting
      @buffers = {}.compare_by_identity
      @before = {}.compare_by_identity
      @for_host = {}.compare_by_identity
    end

    # The buffer that stands for a host array, or any other value as it is. Among overloads, and
    # where a code image does not tell its type, the parameter is nil, and only an array with a dtype
    # of its own is taken.
    def replace(value, parameter)
      return buffer_for(value, parameter, false) unless value.is_a?(Host)

      buffer = Kernport.device("cpu") { buffer_for(value.data, parameter, true) }
      return Host.new(buffer) if buffer.is_a?(Buffer)

      raise ArgumentError, "Host needs a pointer, and an array that fits it, got #{value.inspect}"
    end

    # Waits for the kernel, and updates the arrays that it may have written.
    def write_back
      @before.each do |value, before|
        case value
        when Array then merge(value, before, @buffers[value].to_a)
        when String then value.replace(@buffers[value].tobytes.force_encoding(value.encoding))
        else value.store_binary(@buffers[value].tobytes)
        end
      end
    end

    private

    def buffer_for(value, parameter, for_host)
      return value unless array?(value, parameter)
      if @for_host.fetch(value, for_host) != for_host
        raise ArgumentError, "one array is given both with Host and without. Pass a copy."
      end

      @for_host[value] = for_host
      buffer = @buffers[value] ||= upload(value, parameter)
      note_written(value, buffer) unless parameter && parameter["const"]
      buffer
    end

    def note_written(value, buffer)
      raise ArgumentError, "may be written, and got a frozen #{value.class}" if value.frozen?

      @before[value] ||= value.is_a?(Array) ? buffer.to_a : true
    end

    def array?(value, parameter)
      return parameter.nil? || parameter.key?("const") if value.respond_to?(:to_binary)

      parameter && parameter["element"] && (value.is_a?(Array) || value.is_a?(String))
    end

    def upload(value, parameter)
      raise ArgumentError, "a bound launch takes buffers, got a host #{value.class}" if @lasting
      return Kernport.array(value, DType.of_code(parameter["element"])) if value.is_a?(Array)
      return Kernport.frombytes(value, DType.of_code(parameter["element"])) if value.is_a?(String)

      name = value.class.name.to_s.split("::").last.to_s
      Kernport.empty(value.shape, NUMO.fetch(name, name.downcase)).write(value.to_binary)
    end

    # Writes only what the kernel changed, so that the rest is not rounded.
    def merge(target, before, after)
      after.each_with_index do |new, index|
        if new.is_a?(Array) && target[index].is_a?(Array)
          merge(target[index], before[index], new)
        elsif new != before[index] && new.inspect != before[index].inspect
          target[index] = new
        end
      end
    end
  end
end
