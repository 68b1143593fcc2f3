# frozen_string_literal: true

module Kernport
  module Compiler
    # Elements of buffers and shared arrays, and fields of structs, for the Translator.
    module Indexing
      private

      def view_method(view, name, given)
        case [name, given]
        in [:[] | :at | :dig, [_, *]] | [:item, []] then index(view, given)
        in [:size, []] then size_of(view.extents)
        in [:length, []] then length_of(view)
        in [:shape, []] then List.new(view.extents)
        in [:ndim, []] then Value.of(view.extents.size)
        in [:each, []] then view
        in [:each_index, []] then Span.new(ZERO, length_of(view), true)
        in [:sum, _] if view.extents.size == 1 then sum(view, given, nil)
        in [:inject | :reduce, _] then inject_operator(view, given)
        else nil
        end
      end

      def length_of(view) = view.extents.first || refuse("a buffer with no axis has no length")

      def size_of(extents)
        product = extents.reduce { |one, other| operate(:*, one, other) } || Value.of(1)
        product.constant ? product : Value.new("(#{extents.map(&:code).join(" * ")})", Parameters::EXTENT)
      end

      # An element, or with fewer indices than axes, a row.
      def index(view, indices)
        return element_slot(view, indices).then { _1.element.read(_1) } if indices.size >= view.extents.size

        View.new(view.storage, view.extents.drop(indices.size), offset_in(view, indices))
      end

      def element_slot(view, indices)
        rank = view.extents.size
        refuse("this buffer takes #{rank} ind#{rank == 1 ? "ex" : "ices"}, got #{indices.size}") if indices.size != rank
        storage = view.storage
        Slot.new("#{storage.code}[#{offset_in(view, indices)&.code || 0}]", storage.element, storage)
      end

      def offset_in(view, indices)
        whole = size_of(view.storage.extents).code
        indices.zip(view.extents).reduce(view.offset) do |outer, (given, extent)|
          own = from_start(given, extent)
          own = "(#{outer.code} * #{extent.code} + kp::within(#{own}, #{extent.code}, #{whole}))" if outer
          Value.new(own, Type::INTEGER)
        end
      end

      def from_start(given, extent)
        code = integer(given, "an index").as(Type::INTEGER)
        given.type.natural? ? code : "kp::index(#{code}, #{extent.code})"
      end

      def record_method(value, name, given)
        return Value.of(value.type.length) if value.type.length && %i[size length].include?(name)
        return with_fields(value, given.first) if name == :with && given.map(&:class) == [Fields]

        field_slot(value, name, given)&.then { _1.element.read(_1) }
      end

      def field_slot(value, name, given)
        record = value.type
        whole = value.slot || Slot.new(value.code)
        case [name, given]
        in [:[], [Opaque => key]] then field_slot(value, key.object, [])
        in [:[], [at]] if record.item
          record.field_in(whole, Record::Field.new("at[#{from_start(at, Value.of(record.length))}]", record.item))
        in [_, []] then record.fields[name]&.then { record.field_in(whole, _1) }
        else nil
        end
      end

      def with_fields(value, changes)
        hold(value).tap do |copy|
          changes.by_name.each { |name, item| write(field_slot(copy, name, []) || unknown(copy, name), item) }
        end
      end
    end
  end
end
