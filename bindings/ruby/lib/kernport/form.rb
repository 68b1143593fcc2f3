# frozen_string_literal: true

require "json"

module Kernport
  # A kernel's handle and the signature that it was found with, by which arguments are prepared.
  #
  # @api private
  class Form
    attr_reader :handle, :name, :signature

    def initialize(handle)
      @handle = handle
      description = describe
      @name, @signature = description.values_at("name", "signature").map(&:freeze)
      @host, @parameters = description.values_at("host", "parameters")
    end

    # Whether a reload has given the kernel another signature.
    def changed? = describe["changed"]

    # A module with the kernel's own +call+.
    def fast_call(general) = FastCall.generate(handle, (@parameters unless @host), general)

    # Launches the kernel, or calls the host function.
    def run(*parts)
      return Native.call(:kp_kernel_launch, handle, *parts) unless @host

      Values.receive { |result| Native.call(:kp_kernel_call, handle, *parts, result) }
    end

    # Yields what follows the kernel in a call of kp_kernel_launch.
    def prepared(arguments, named, uploads)
      options = LaunchOptions.pack(Stream.option(named[:stream]), **named.slice(*LaunchOptions::NAMES))
      positional = arguments.each_with_index.map { |value, index| prepare(uploads, index, value) }
      by_name = named.except(:stream, *LaunchOptions::NAMES).to_h { |key, value| [key, prepare(uploads, key, value)] }
      Values.new(positional, by_name).use { |*tagged| yield options, *tagged }
    end

    private

    def describe = JSON.parse(Native.get(:text, :kp_kernel_describe, handle))

    def prepare(uploads, key, value)
      parameter = parameter_for(key)
      text = @host && value.is_a?(String) && parameter.to_h["type"] == "const int8*"
      text ? value.dup.force_encoding(Encoding::UTF_8) : uploads.replace(value, parameter)
    rescue ArgumentError => e
      raise ArgumentError, "#{signature}: argument #{key.is_a?(Integer) ? key + 1 : key}: #{e.message}"
    end

    # nil among overloads, and where a code image does not tell its type.
    def parameter_for(key)
      return unless @parameters

      parameter = (key.is_a?(Integer) ? @parameters[key] : @parameters.find { _1["name"] == key.to_s }).to_h
      parameter unless %w[integer unknown].include?(parameter["kind"])
    end
  end
end
