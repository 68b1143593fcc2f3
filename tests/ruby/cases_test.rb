# frozen_string_literal: true

require_relative "support"

# Runs the cases that every binding shares.
class CasesTest < Minitest::Test
  Dir["#{TESTS}/cases/*.json"].each do |path|
    file = JSON.parse(File.read(path))
    file["cases"].each do |test|
      define_method("test_#{test["name"]}") { run_case(LIBRARIES[file["source"]], test) }
    end
  end

  private

  def run_case(library, test)
    specs = test["args"].each_with_index.to_h { |spec, i| [i.to_s, spec] }.merge(test.fetch("named", {}))
    values = specs.transform_values { |spec| make(spec) }
    check_outcome(test) { launch(library, test, values) }
    specs.each do |key, spec|
      next unless spec.is_a?(Hash) && spec.key?("data")

      assert_equal test.dig("expect", key) || spec["data"], values[key].to_a
    end
  end

  def check_outcome(test, &)
    return yield unless test["error"]

    error = assert_raises(Kernport.const_get(test["error"]), &)
    test["message"].each { |part| assert_includes error.message, part }
  end

  def launch(library, test, values)
    positional, named = values.partition { |key, _| key.match?(/\A\d/) }.map(&:to_h)
    library[test["kernel"]].call(*positional.values, **named.merge(test["options"]).transform_keys(&:to_sym))
    Kernport.synchronize
  end

  def make(spec)
    return spec unless spec.is_a?(Hash)
    return Integer(spec["wide"]) if spec.key?("wide")
    return Kernport::Pointer.new(spec["pointer"]) if spec.key?("pointer")
    return Kernport.zeros(3, spec["freed"], &:itself) if spec.key?("freed")

    Kernport.array(spec["data"], spec["dtype"])
  end
end
