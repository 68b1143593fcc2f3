# frozen_string_literal: true

require_relative "../../../ruby/lib/kernport"

module SGC
  module Core
    # PTX, a cubin, a fatbin or a plain library, as Kernport reads it. That needs no GPU.
    class Image
      def self.read(api, path)
        path = File.path(path)
        new(api, File.binread(path), path)
      rescue SystemCallError => e
        api.refuse(Status::FILE_NOT_FOUND, "cannot read #{path}: #{e.class.new.message}")
      end

      # @return [Array<String>] the pieces that the driver loads
      attr_reader :parts

      attr_reader :label, :kernels

      def initialize(api, data, label = "the module's data")
        @api = api
        @label = label
        info = describe(api.expect(String, data))
        @parts = info[:images].map { data.byteslice(_1[:offset], _1[:size]).b }
        @kernels = info[:kernels].map { Signature.new(api, _1) }
        api.refuse(Status::INVALID_IMAGE, "#{label} has no code that the driver can load") if @parts.empty?
      end

      # @param name [String] a symbol, or a C++ name that only one kernel has
      # @return [Signature, nil]
      def find(name)
        found = kernels.find { _1.symbol == name }
        return found if found

        overloads = kernels.select { _1.name == name }.uniq(&:symbol)
        return overloads.first if overloads.size < 2

        choices = overloads.map { "#{_1.symbol} for #{_1}" }.join(", or ")
        @api.refuse(Status::NOT_FOUND, "#{label} has several kernels named #{name}. Ask for #{choices}.")
      end

      def contents = kernels.empty? ? "#{label} has none" : "#{label} has #{kernels.map(&:name).uniq.join(", ")}"

      private

      def describe(data)
        Kernport.load(data:, &:info)
      rescue Kernport::LibraryError => e
        @api.refuse(Status::INVALID_IMAGE, "cannot load #{label}: #{e.message}")
      end
    end
  end
end
