# frozen_string_literal: true

module SGC
  module Core
    # A C struct whose fields have accessors. Those give text as a String, and an array as an Array.
    class Structure < FFI::Struct
      def self.define(**fields) = Class.new(self) { fields(**fields) }

      def self.fields(**fields)
        layout(*fields.flatten)
        fields.each_key do |name|
          define_method(name) { read_field(name) }
          define_method(:"#{name}=") { |value| write_field(name, value) }
        end
      end
      private_class_method :fields

      private

      def read_field(name)
        field = self[name]
        return field unless field.is_a?(Enumerable)

        text?(name) ? field.to_s : field.to_a
      end

      def text?(name) = layout[name].type.elem_type == FFI::Type::CHAR

      def write_field(name, value)
        field = self[name]
        return self[name] = value unless field.is_a?(Enumerable)

        text?(name) ? field.to_ptr.put_string(0, value) : value.each_with_index { |item, index| field[index] = item }
      end
    end
  end
end
