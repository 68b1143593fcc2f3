# frozen_string_literal: true

module Kernport
  # The configurations that a Tuner chooses among: every combination that the constraints allow.
  #
  # @api private
  class SearchSpace
    SIZE = 88
    EACH_OTHER, CONFIGURATION, ARRAYS, NONE = *0..3

    attr_reader :configurations

    def initialize(defines: nil, template: nil, blocks: nil, values: nil, where: nil)
      groups = { defines:, template:, blocks: blocks && { block: blocks }, values: }.map { choices(_2, _1) }
      @counts = groups.take(2).map(&:size)
      @names = groups.flatten(1).map(&:first)
      @configurations = allowed([nil].product(*groups.flatten(1).map(&:last)).map { _1.drop(1) }, where).freeze
    end

    # Gives a kp_tuner for a kp_kernel.
    def create_tuner(kernel, reference, tolerance, remember)
      kind, wanted = read_reference(reference)
      texts = Values.new
      values = @configurations.flat_map { |own| @names.map { text_for(_1, own[_1]) } }
      fields = [SIZE, list(texts, @names), @names.size, *@counts, list(texts, values), @configurations.size,
                kind, list(texts, @names.map { text_for(_1, wanted[_1]) if wanted.key?(_1) }),
                fraction(tolerance), remember ? 0 : 1]
      texts.use { Native.get(:uint64, :kp_tuner_create, kernel, fields.pack("Q9dQ")) }
    end

    private

    def choices(given, option)
      raise Native.refusal("kind", option, "a Hash of Arrays", given.inspect) unless given.nil? || given.is_a?(Hash)

      given.to_h.map do |name, values|
        listed = values.is_a?(Enumerable) ? values.to_a : []
        raise Native.refusal("kind", name, "an Array of one or more values", values.inspect) if listed.empty?

        [Native.text(name).to_sym, listed]
      end
    end

    def allowed(combinations, where)
      constraints = where.is_a?(Array) ? where : [where].compact
      unless constraints.all? { _1.respond_to?(:call) }
        raise Native.refusal("kind", "where", "a Proc, or an Array of them", where.inspect)
      end

      combinations.map { configuration(_1) }.select { |own| constraints.all? { _1.call(own) } }
    end

    # A misspelt name is a KeyError, since nil would pass for a launch option that is not given.
    def configuration(values) = Hash.new { |own, name| own.fetch(name) }.update(@names.zip(values).to_h).freeze

    def read_reference(reference)
      return [reference.nil? ? EACH_OTHER : NONE, {}] unless reference
      return [ARRAYS, {}] if reference.respond_to?(:call)

      wanted = reference.is_a?(Hash) ? reference.transform_keys { _1.to_s.to_sym } : {}
      return [CONFIGURATION, wanted] if wanted.any? && (wanted.keys - @names).empty?

      refuse_reference(reference)
    end

    def refuse_reference(reference)
      wanted = "a Proc, false, or a Hash of #{@names.join(", ")}"
      raise Native.refusal("kind", "reference", wanted, reference.inspect[0, 200])
    end

    def fraction(tolerance)
      return tolerance.to_f if tolerance.nil? || (tolerance.is_a?(Numeric) && tolerance.real? && !tolerance.zero?)

      raise Native.refusal("kind", "tolerance", "a Numeric above 0", tolerance.inspect)
    end

    def text_for(name, value) = @names[*@counts].include?(name) ? Specialising.argument_text(value) : text_of(value)

    def text_of(value)
      return "(#{value.map { text_of(_1) }.join(", ")})" if value.is_a?(Array)

      { true => 1, false => 0 }.fetch(value, value).to_s
    end

    def list(texts, items) = texts.address_of_bytes(items.map { _1 ? texts.address_of(_1) : 0 }.pack("Q*"))
  end
  private_constant :SearchSpace
end
