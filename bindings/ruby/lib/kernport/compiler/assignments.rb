# frozen_string_literal: true

module Kernport
  module Compiler
    # Assignments to variables, elements and fields, for the Translator.
    module Assignments
      private

      def translate_assign(target, source)
        return assign(target, named(target, source)) if target.kind == :variable

        wanted = @wanted
        place = resolve(target)
        middle = @function.position
        value = value_of(source)
        value = hold(value) if target.kind == :list || wanted
        assign(@function.position > middle ? pin(place, middle) : place, value)
      end

      # A shared array takes its variable's name, which the checker's findings then have.
      def named(target, source)
        @assigning = (target.parts.first if source.call?(:shared))
        value_of(source)
      end

      def translate_update(target, operator, source)
        return update_variable(target, operator, source) if target.kind == :variable

        wanted = @wanted
        slot = pin(resolve(target), @function.position)
        old = hold(slot.element.read(slot))
        value = updated(old, operator, source)
        assign(slot, wanted ? hold(value) : value)
      end

      def update_variable(target, operator, source)
        return assign(target, updated(value_of(target), operator, source)) if %i[&& ||].include?(operator)

        old, value = operands([target, source])
        assign(target, call_method(old, operator, [value]))
      end

      def updated(old, operator, source)
        return call_method(old, operator, [value_of(source)]) unless %i[&& ||].include?(operator)

        unless old.is_a?(Value) && old.type.bool?
          refuse("`#{operator}=` needs true or false in a kernel, got #{old.phrase}")
        end
        Value.new(short_circuit(old.code, operator.name) { boolean_after(operator, value_of(source)) }, Type::BOOL)
      end

      # A target as a variable's Node, a Slot, or an Array of those.
      def resolve(target)
        return target if target.kind == :variable
        return target.parts.first.map { pin(resolve(_1), @function.position) } if target.kind == :list

        receiver, name, given = target.parts
        whole, *indices = operands([receiver, *given])
        slot = slot_in(whole, name, indices)
        slot&.storage ? slot : refuse_target(whole, name)
      end

      def slot_in(whole, name, indices)
        return (element_slot(whole, indices) if name == :[]) if whole.is_a?(View)

        field_slot(whole, name, indices) if whole.is_a?(Value) && whole.type.is_a?(Record)
      end

      def refuse_target(whole, name)
        unknown(whole, :"#{name}=") unless whole.is_a?(Value) && whole.type.is_a?(Record) && !whole.slot&.storage
        refuse("this #{whole.type.name} is a copy. Assign to a field in its buffer, as in `items[i].x = 1`, " \
               "or use `with`.")
      end

      # The same place, whatever the statements from +position+ on do.
      def pin(place, position)
        return place unless place.is_a?(Slot)

        pointer = @function.declare("place") { "#{place.element.code}* #{_1}" }
        @function.add("#{pointer} = &#{place.code};", @place, at: position)
        Slot.new("(*#{pointer})", place.element, place.storage)
      end

      def assign(place, value)
        place = resolve(place) if place.is_a?(Node)
        return assign_variable(place, value) if place.is_a?(Node)
        return write(place, value) if place.is_a?(Slot)

        refuse("several variables need an Array, got #{value.phrase}") unless value.is_a?(List)
        place.zip(value.items) { |each, item| assign(each, item || NIL_VALUE) }
        value
      end

      def write(slot, value)
        slot.storage&.written = true
        fields = slot.element.is_a?(Record) && value.is_a?(List) ? slot.element.slots_in(slot) : []
        if fields.any? && fields.size == value.items.size
          fields.zip(hold(value).items) { |field, item| write(field, item) }
        else
          emit("#{slot.code} = #{stored(slot.element, value)};")
        end
        value
      end

      def stored(element, value)
        code = element.stored(value) if value.is_a?(Value)
        remedy = " Use `round`, `floor` or `to_i`." if element.type.integer? && value.is_a?(Value) && value.type.float?
        code or refuse("#{element.name} cannot hold #{value.phrase}.#{remedy}")
      end
    end
  end
end
