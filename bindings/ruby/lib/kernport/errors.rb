# frozen_string_literal: true

require "json"

module Kernport
  # Marks Kernport's exceptions, each of which descends from the core one that you would rescue.
  module Error
    # @api private
    def self.for_status(status, message, check = nil)
      return CheckError.from(message, check) if status == 12

      classes = { 1 => ArgumentError, 2 => NotFoundError, 3 => CompileError, 4 => LibraryError,
                  5 => LaunchError, 6 => OutOfMemoryError, 7 => DeviceError, 8 => DeviceError }
      error = classes.fetch(status, SystemError).new(message)
      error.instance_variable_set(:@fatal, status == 8)
      error
    end

    # @return [Boolean] whether the process must restart before it can use the GPU again
    def fatal? = @fatal || false
    alias fatal fatal?
  end

  # A value does not fit its parameter or its buffer. Nothing was launched or written.
  class ArgumentError < ::ArgumentError
    include Error
  end

  # The library has nothing of that name.
  class NotFoundError < KeyError
    include Error
  end

  # A source file did not build. The message is the compiler's.
  class CompileError < RuntimeError
    include Error
  end

  # A file is missing or cannot be loaded, or the library has been closed.
  class LibraryError < IOError
    include Error
  end

  # A launch is past a limit, or the device cannot run the kernel.
  class LaunchError < RuntimeError
    include Error
  end

  # The device has no room for a buffer.
  class OutOfMemoryError < NoMemoryError
    include Error
  end

  # The device failed, or a kernel faulted on it.
  class DeviceError < RuntimeError
    include Error
  end

  # A check has found bugs in a kernel. The message reads like a compiler's.
  class CheckError < DeviceError
    # @api private
    def self.from(message, json)
      result = JSON.parse(json, symbolize_names: true)
      new(message).tap { |error| %i[findings omitted].each { error.instance_variable_set(:"@#{_1}", result[_1]) } }
    end

    # @return [Array<Hash{Symbol => Object}>] one for each bug, with +kind+, +kernel+, +file+, +line+,
    #   +block+, +thread+, +what+ (the parameter or the variable), +other+ (as for the other side of a
    #   race), +index+, +length+, +count+ and +message+
    def findings = @findings || []

    # @return [Array<String>] what could not be checked, each as a phrase
    def omitted = @omitted || []
  end

  # The operating system refused something else, as when the cache or a disk is full.
  class SystemError < IOError
    include Error
  end
end
